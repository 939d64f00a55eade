"""Models in and out: ONNX, safetensors, source code, and other libraries' objects."""
