"""Checks of a student's own code against a right answer."""
