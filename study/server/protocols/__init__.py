"""The server's protocols. Each turns its requests into posts, and a prediction into its reply."""
