"""A faster forward and backward pass for BERT-style encoders, on batches without padding."""
