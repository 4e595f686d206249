"""Tuned ensembles of text classifiers for small data, with the evidence for them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from study.estimator.classifier import EnsembleClassifier, load

# ONNX Runtime reports to its maker unless this is set before it is imported, by us or by any other library.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["EnsembleClassifier", "load"]


def __getattr__(name: str) -> Any:
    """Import the estimator when it is first asked for, as that takes seconds."""
    if name in __all__:
        return getattr(import_module("study.estimator.classifier"), name)
    raise AttributeError(f"module 'study' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
