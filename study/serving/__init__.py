"""A system outside the store: one folder that turns posts into answers."""
