"""Stratified splits with a fixed seed, which keep a unit of rows on one side where the units allow it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from study.core.metrics import Flags, Floats, Ints

SEED = 0
FEWEST_GROUPS = 5


def stratified_folds(targets: Ints, groups: ArrayLike | None, count: int) -> Ints:
    """Return each row's fold number. With fewer rows than `count`, each row is a fold of its own."""
    grouped = None if groups is None else by_group(targets, groups, np.full(count, 1 / count))
    if grouped is not None:
        return grouped
    numbers = np.empty(len(targets), dtype=np.int64)
    numbers[np.lexsort((_permutation(len(targets)), targets))] = np.arange(len(targets)) % count
    return numbers


def carve(targets: Ints, copies: Ints, share: float) -> Flags:
    """Return a mask of the rows to hold out, each with its copies. Every class keeps a row in train.

    A larger share sets the same rows aside, and more.
    """
    _, first, units, sizes = np.unique(copies, return_index=True, return_inverse=True, return_counts=True)
    rows = np.bincount(targets)
    expected = np.minimum(np.maximum(np.round(share * rows), 1), rows - 1)
    order = np.argsort(_permutation(len(targets))[first])
    order = order[sizes[order] <= 2 * expected[targets[first[order]]]]
    classes = targets[first[order]]
    taken = pd.Series(sizes[order]).groupby(classes).cumsum().to_numpy()
    aside = np.isin(units, order[taken - sizes[order] / 2 <= expected[classes]])
    return np.asarray(aside & ~np.isin(units, units[~np.isin(targets, targets[~aside])]))


def carve_groups(targets: Ints, groups: Ints, share: float) -> Flags | None:
    """Return a mask of whole groups to hold out, or None if they are too few or too uneven."""
    sides = by_group(targets, groups, np.array([1 - share, share]))
    if sides is None or set(targets[sides == 0]) != set(targets) or len(set(targets[sides == 1])) < 2:
        return None
    return np.asarray(sides == 1)


def by_group(targets: Ints, groups: ArrayLike, shares: Floats) -> Ints | None:
    """Return each row's part, or None if whole groups can't fill every part to within a factor of two.

    Largest first, each goes where it adds least to the chi-squared distance from the expected counts.
    """
    numbers, names = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    if len(names) < max(FEWEST_GROUPS, len(shares)):
        return None
    classes, sizes = np.unique(targets, return_inverse=True)[1], np.bincount(numbers)
    by_number, starts = classes[np.argsort(numbers)], np.cumsum(sizes) - sizes
    expected = np.outer(shares, np.bincount(classes))  # (parts, classes)
    held = np.zeros_like(expected)
    parts = np.empty(len(names), dtype=np.int64)
    order = np.lexsort((_permutation(len(names)), -sizes))
    for group in order[sizes[order] > 1]:
        group_classes = by_number[starts[group] : starts[group] + sizes[group]]
        counts = np.bincount(group_classes, minlength=expected.shape[1])
        parts[group] = ((held + counts / 2) / expected * counts).sum(1).argmin()
        held[parts[group]] += counts
    alone = order[sizes[order] == 1]  # the same rule, for all of a class's lone rows at once
    for label, places in pd.Series(alone).groupby(by_number[starts[alone]]).indices.items():
        costs = (held[:, [label]] + np.arange(len(places)) + 0.5) / expected[:, [label]]
        parts[alone[places]] = np.argsort(costs, axis=None, kind="stable")[: len(places)] // len(places)
    filled = np.bincount(parts[numbers], minlength=len(shares)) / expected.sum(1)
    return parts[numbers] if filled.min() >= 0.5 and filled.max() <= 2 else None


def _permutation(count: int) -> Ints:
    # Members are keyed by their rows, and only RandomState promises one stream in every numpy.
    return np.random.RandomState(SEED).permutation(count)
