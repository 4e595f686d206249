"""What a saved model needs to predict, and to answer requests."""
