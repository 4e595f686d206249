"""The Optuna search over a family's settings."""
