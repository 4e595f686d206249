"""The entry points: one short module for each stage or command."""

import study  # noqa: F401  (it turns ONNX Runtime's telemetry off)
