"""The units of rows that stay on one side of a split: a group, and a post with its copies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.core.metrics import Flags, Ints
from study.data.labels.cells import stratum_numbers
from study.data.splits.stratified import by_group, carve, carve_groups, stratified_folds
from study.text.copies import are_stock_phrases, combine_codes, component_labels


def holdout_mask(rows: pd.DataFrame, copies: Ints, share: float) -> Flags:
    """Return a mask of a stratified hold-out, in the coarsest units that allow one."""
    targets = stratum_numbers(rows["label"])
    for units in _group_units(rows, copies, share):
        if (aside := carve_groups(targets, units, share)) is not None:
            return aside
    aside = carve(targets, copies, share)
    is_enough = aside.mean() >= share / 4 and len(set(targets[aside])) > 1
    return aside if is_enough else carve(targets, np.arange(len(rows)), share)


def assign_folds(rows: pd.DataFrame, copies: Ints, count: int) -> Ints:
    """Return each row's stratified fold, in the coarsest units that allow even folds."""
    targets, shares = stratum_numbers(rows["label"]), np.full(count, 1 / count)
    last_resort = _subdivide([copies, np.arange(len(rows))], 1 / count)
    for units in (*_group_units(rows, copies, 1 / count), *last_resort):
        if (numbers := by_group(targets, units, shares)) is not None:
            return numbers
    return stratified_folds(targets, None, count)


def _group_units(rows: pd.DataFrame, copies: Ints, share: float) -> Iterator[Ints]:
    """Yield ever finer units. Copies in several groups tie those together, which may make a unit too large.

    Such a unit first gives up its ties through stock phrases. Then a copy leaves its group for that of the
    first of its kind. Last, a group that is too large by itself comes apart.
    """
    if "group" not in rows:
        return
    groups, size = pd.factorize(rows["group"])[0], len(rows)
    repeated = np.flatnonzero(np.bincount(copies)[copies] > 1)
    stock = repeated[are_stock_phrases(rows["text"].iloc[repeated].tolist())]
    _, first, posts = np.unique(copies, return_index=True, return_inverse=True)
    homes = groups[first[posts]]
    long_homes = homes.copy()
    long_homes[stock] = groups[stock]
    tied = [component_labels(size, groups, each)[groups] for each in (homes, long_homes)]
    for units in _subdivide([*tied, long_homes, copies], share):
        if len(set(units)) < len(first) or np.any(units != units[first[posts]]):  # or no group is left
            yield units


def _subdivide(levels: list[Ints], share: float) -> Iterator[Ints]:
    """Yield the first level, and then divide each unit that is larger than `share` by each next level."""
    units, *finer = levels
    yield units
    for level in finer:
        if (too_large := np.bincount(units)[units] > share * len(units)).any():
            yield (units := combine_codes(units, np.where(too_large, level + 1, 0)))
