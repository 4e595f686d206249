"""Fitting the systems on dev, and choosing one. No test label reaches this package."""
