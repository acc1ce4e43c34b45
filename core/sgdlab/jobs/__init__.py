"""Long work: tasks, what they cost, and where their problems come from."""
