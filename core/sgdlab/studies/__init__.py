"""Work made of many runs: repeats over seeds, comparisons, sweeps and diagnoses."""
