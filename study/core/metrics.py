"""Scores from confusion matrices, for any number of systems at once. They equal scikit-learn's."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Metric = Literal["weighted_f1", "macro_f1", "micro_f1"]
METRICS: tuple[Metric, ...] = ("weighted_f1", "macro_f1")  # of a task with one class for each post
METRIC_TITLES = {"weighted_f1": "weighted F1", "macro_f1": "macro F1", "micro_f1": "micro F1"}


def confusion(y_true: Ints, y_pred: Ints, classes: int, weights: Floats | None = None) -> Floats:
    """Return counts as (..., true class, predicted class), for predictions and weights as (..., rows)."""
    return count_cells((y_true.astype(np.int64) * classes + y_pred)[..., None], (classes, classes), weights)


def count_cells(cells: Ints, shape: tuple[int, ...], weights: Floats | None) -> Floats:
    """Count flat cell indices, given as (..., rows, cells of a row), into an array of (..., *shape)."""
    if weights is not None:
        cells, weights = np.broadcast_arrays(cells, weights[..., None])
    systems, width = cells.shape[:-2], math.prod(shape)
    starts = np.arange(math.prod(systems)).reshape(*systems, 1, 1) * width
    flat_weights = None if weights is None else weights.ravel()
    counts = np.bincount((cells + starts).ravel(), flat_weights, starts.size * width)
    return counts.reshape(*systems, *shape).astype(float)


def totals(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each class's true positives, support and number of predictions."""
    return np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(-1), counts.sum(-2)


def rates(tp: Floats, support: Floats, predicted: Floats) -> tuple[Floats, Floats, Floats]:
    """Return precision, recall and F1."""
    return _divide(tp, predicted), _divide(tp, support), _divide(2 * tp, support + predicted)


def f1(counts: Floats, metric: Metric) -> Floats:
    return mean_f1(*totals(counts), metric)


def mean_f1(tp: Floats, support: Floats, predicted: Floats, metric: Metric) -> Floats:
    """Average the classes' F1. Macro F1 skips a class that is neither true nor predicted."""
    weights = {
        "weighted_f1": support,
        "macro_f1": (support + predicted > 0).astype(float),
        "micro_f1": support + predicted,
    }[metric]
    return _divide((rates(tp, support, predicted)[2] * weights).sum(-1), weights.sum(-1))


def average_precision(is_positive: Flags, probabilities: Floats) -> float | None:
    """Return the mean precision over the positive rows, each with its own probability as the threshold."""
    found = np.sort(probabilities[is_positive])
    flagged = len(is_positive) - np.searchsorted(np.sort(probabilities), found)
    return float(np.mean((len(found) - np.searchsorted(found, found)) / flagged)) if len(found) else None


def score(y_true: Ints, probabilities: Floats, metric: Metric) -> float:
    """Return the metric for one system's probabilities, as (rows, classes). A tie goes to the first class."""
    return float(f1(confusion(y_true, probabilities.argmax(-1), probabilities.shape[-1]), metric))


def _divide(part: Floats, whole: Floats) -> Floats:
    shares: Floats = np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
    return shares
