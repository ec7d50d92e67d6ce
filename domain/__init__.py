"""Aggregates, events and rules. Pure: no I/O, no clock and no randomness."""
