"""Choosing the default recipe on tables that are cut from training files."""
