"""The light model: members on ONNX Runtime, `tokenizers` and numpy, and their conversion."""
