"""An encoder on ONNX Runtime, `tokenizers` and numpy, and writing its graphs."""
