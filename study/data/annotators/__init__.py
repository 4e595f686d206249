"""Annotators' votes on posts, and how far they agree.

`parsing` turns a table of any shape into one row for each vote, and `amounts` reads its numbers. `votes`
groups those rows by post, and holds them as arrays for training and for `agreement`.
"""
