"""Exporting the members that have an encoder."""
