"""A bank of many models' answers on many tables, on which a recipe can be tried without training."""
