"""Intervals, paired differences and other statistics, on arrays of answers."""
