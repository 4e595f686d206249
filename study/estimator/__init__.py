"""The scikit-learn face of the same stages that the command line runs."""
