"""Estimates of work and memory."""

UNITS_A_SECOND = 3e9
FILE_WORK = 60  # for each byte that is read or prepared
