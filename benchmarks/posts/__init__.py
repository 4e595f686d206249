"""Disguised, long and awkward posts. See docs/results/posts.md and docs/reference/text.md."""
