"""Converting a model into a light one, which runs without torch."""
