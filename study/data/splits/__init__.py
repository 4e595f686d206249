"""Dividing a task's rows into test, dev and folds."""
