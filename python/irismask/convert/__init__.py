"""SegNet's forks in, ONNX out."""
