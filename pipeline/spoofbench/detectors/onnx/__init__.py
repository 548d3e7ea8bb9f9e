"""Published models and users' own ONNX files, run with onnxruntime."""
