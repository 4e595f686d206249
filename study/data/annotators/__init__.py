"""Annotators' votes, and how far they agree."""
