"""The Optuna search over a family's settings.

`settings` is the spec's block, `space` turns it into distributions, and `trials` runs them to an `outcome`.
"""
