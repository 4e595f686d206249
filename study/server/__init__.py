"""The HTTP server: one queue, and a file for each protocol. It needs neither MLflow nor pandas."""
