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


def confusion(truth: Ints, predicted: Ints, classes: int, weights: Floats | None = None) -> Floats:
    """Counts as (..., true class, predicted class), for predictions and row weights as (..., rows)."""
    return tally((truth.astype(np.int64) * classes + predicted)[..., None], (classes, classes), weights)


def tally(cells: Ints, shape: tuple[int, ...], weights: Floats | None) -> Floats:
    """Counts as (..., *shape), of the flat cells that rows fall in as (..., rows, cells of a row)."""
    if weights is not None:
        cells, weights = np.broadcast_arrays(cells, weights[..., None])
    systems, width = cells.shape[:-2], math.prod(shape)
    starts = np.arange(math.prod(systems)).reshape(*systems, 1, 1) * width
    weighing = None if weights is None else weights.ravel()
    counts = np.bincount((cells + starts).ravel(), weighing, starts.size * width)
    return counts.reshape(*systems, *shape).astype(float)


def totals(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For each class: the rows that rightly got it, that have it, and that got it."""
    return np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(-1), counts.sum(-2)


def rates(hits: Floats, actual: Floats, called: Floats) -> tuple[Floats, Floats, Floats]:
    return _share(hits, called), _share(hits, actual), _share(2 * hits, actual + called)


def f1(counts: Floats, metric: Metric) -> Floats:
    """The metric for each confusion matrix."""
    return mean_f1(*totals(counts), metric)


def mean_f1(hits: Floats, actual: Floats, called: Floats, metric: Metric) -> Floats:
    """Macro F1 skips a class that is neither true nor predicted."""
    weights = {
        "weighted_f1": actual,
        "macro_f1": (actual + called > 0).astype(float),
        "micro_f1": actual + called,
    }[metric]
    return _share((rates(hits, actual, called)[2] * weights).sum(-1), weights.sum(-1))


def average_precision(wanted: Flags, probabilities: Floats) -> float | None:
    """Precision averaged over the wanted rows, each at its own probability as the threshold."""
    found = np.sort(probabilities[wanted])
    flagged = len(wanted) - np.searchsorted(np.sort(probabilities), found)
    return float(np.mean((len(found) - np.searchsorted(found, found)) / flagged)) if len(found) else None


def score(truth: Ints, probabilities: Floats, metric: Metric) -> float:
    """The metric for one system's probabilities, as (rows, classes). A tie goes to the first class."""
    return float(f1(confusion(truth, probabilities.argmax(-1), probabilities.shape[-1]), metric))


def _share(part: Floats, whole: Floats) -> Floats:
    shares: Floats = np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
    return shares
