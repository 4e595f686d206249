"""Tuned ensembles of text classifiers for small data, with the evidence for them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from study.estimator.classifier import EnsembleClassifier, load

__all__ = ["EnsembleClassifier", "load"]


def __getattr__(name: str) -> Any:
    """The estimator is imported when it is first asked for, as that takes seconds."""
    if name in __all__:
        return getattr(import_module("study.estimator.classifier"), name)
    raise AttributeError(f"module 'study' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
