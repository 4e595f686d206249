"""Tuned ensembles of text classifiers for small data, with the evidence for them."""
