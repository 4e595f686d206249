"""What the docs' figures come from. Each module that has a `main` runs with `python -m`."""
