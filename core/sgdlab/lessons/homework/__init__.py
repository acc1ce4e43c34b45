"""Questions that mark themselves. They are parts of a lesson file; docs/homework.md gives the format."""
