"""Speed, measured beside the fastest peer in the same run. Each part in `__main__` gives rows of one table."""
