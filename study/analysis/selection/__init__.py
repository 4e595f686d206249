"""Fitting the systems on dev, and choosing one. No fit or choice here reads a test label."""
