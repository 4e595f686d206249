"""The members that start from a pretrained encoder."""
