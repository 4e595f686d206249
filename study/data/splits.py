"""Stratified splits with a fixed seed, which keep a group on one side where the groups allow it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from study.core.metrics import Floats, Ints

SEED = 0
FEWEST_GROUPS = 5


def folds(targets: Ints, groups: ArrayLike | None, count: int) -> Ints:
    """Each row's fold number. With fewer rows than `count`, each row is a fold of its own."""
    grouped = _by_group(targets, groups, np.full(count, 1 / count))
    if grouped is not None:
        return grouped
    numbers = np.empty(len(targets), dtype=np.int64)
    numbers[_shuffled_within_class(targets)] = np.arange(len(targets)) % count
    return numbers


def carve(targets: Ints, groups: ArrayLike | None, share: float) -> NDArray[np.bool_]:
    """Which rows to set aside. Every class keeps a row, so a class of one gives none."""
    sides = _by_group(targets, groups, np.array([1 - share, share]))
    if sides is not None and set(targets[sides == 0]) == set(targets) and len(set(targets[sides == 1])) > 1:
        return np.asarray(sides == 1)
    aside = np.zeros(len(targets), dtype=bool)
    for rows in np.split(_shuffled_within_class(targets), np.cumsum(np.bincount(targets))[:-1]):
        aside[rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]] = True
    return aside


def _shuffled(count: int) -> Ints:
    # Members are keyed by their rows, and only RandomState promises one stream in every numpy.
    return np.random.RandomState(SEED).permutation(count)


def _shuffled_within_class(targets: Ints) -> Ints:
    return np.lexsort((_shuffled(len(targets)), targets))


def _by_group(targets: Ints, groups: ArrayLike | None, shares: Floats) -> Ints | None:
    """Each row's part, or None if whole groups can't fill every part to within a factor of two."""
    if groups is None:
        return None
    numbers, names = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    if len(names) < max(FEWEST_GROUPS, len(shares)):
        return None
    classes = np.unique(targets, return_inverse=True)[1]
    counts = np.zeros((len(names), classes.max() + 1), dtype=np.int32)  # (groups, classes)
    np.add.at(counts, (numbers, classes), 1)
    due = np.outer(shares, counts.sum(0))  # (parts, classes)
    held = np.zeros_like(due)
    parts = np.empty(len(names), dtype=np.int64)
    # Largest first, each to the part where it adds least to the chi-squared distance from what is due.
    for group in np.lexsort((_shuffled(len(names)), -counts.sum(1))):
        parts[group] = ((held + counts[group] / 2) / due * counts[group]).sum(1).argmin()
        held[parts[group]] += counts[group]
    filled = held.sum(1) / due.sum(1)
    return parts[numbers] if filled.min() >= 0.5 and filled.max() <= 2 else None
