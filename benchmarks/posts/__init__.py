"""Disguised, long and awkward posts. See docs/results.md and docs/text.md."""
