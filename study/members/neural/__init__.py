"""The training loop, and the LSTM."""
