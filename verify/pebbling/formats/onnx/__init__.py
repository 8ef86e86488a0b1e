"""ONNX models. The library `onnx` is an extra, so these modules are imported only for a model."""
