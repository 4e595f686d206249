"""The entry points: one short module for each stage or command."""
