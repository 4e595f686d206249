"""Spending a limit on the clock."""
