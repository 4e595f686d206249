"""One module for each MLflow entry point."""
