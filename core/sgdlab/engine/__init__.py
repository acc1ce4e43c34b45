"""What runs a method: its plan, the sampler, the compiled loop and its driver, and the resulting Run."""
