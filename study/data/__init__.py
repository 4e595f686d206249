"""Labelled tables: reading them, the benchmark catalogue, splitting and auditing."""
