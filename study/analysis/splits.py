"""The labelled splits that systems are scored on, each with its draws."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from study.analysis.bootstrap import Bootstrap, Measure
from study.core.metrics import Ints
from study.core.targets import Target
from study.data.splits import FEWEST_GROUPS
from study.data.task import TaskData

SCORED = ("dev", "test")
Json = dict[str, Any]


@dataclass(frozen=True)
class Split:
    truth: Ints
    by_row: Bootstrap
    by_group: Bootstrap | None
    rows: Ints | slice = field(default_factory=lambda: slice(None))  # their places in the task's split
    copies: int = 0  # of learnt posts in the task's split, if they were looked for

    @property
    def target(self) -> Target:
        return self.by_row.target

    @property
    def is_whole(self) -> bool:
        return isinstance(self.rows, slice)


def scored_splits(data: TaskData, resamples: int, seed: int, main_label: str | None) -> dict[str, Split]:
    measures: dict[str, Measure] = {}
    if main_label is not None:
        measures["label_f1"] = lambda counts: data.target.per_label(counts)[2][
            ..., data.labels.index(main_label)
        ]

    def scored(split: str) -> Split:
        whole = _drawn(data.targets(split), group_numbers(data, split), len(data.labels), resamples, seed)
        return replace(whole, by_row=whole.by_row.measuring({**whole.by_row.measures, **measures}))

    return {split: scored(split) for split in SCORED if data.is_labelled(split)}


def without_copies(data: TaskData, name: str, whole: Split) -> Split:
    """The rows whose posts are new to whatever answers them. If none is, the whole split has to do."""
    rows, draws = np.flatnonzero(~data.repeats(name)), whole.by_row
    copies = len(whole.truth) - len(rows)
    if not copies or not len(rows):
        return replace(whole, copies=copies)
    groups = group_numbers(data, name)
    groups = None if groups is None else pd.factorize(groups[rows])[0]
    part = _drawn(whole.truth[rows], groups, draws.classes, draws.resamples, draws.seed)
    return replace(part, by_row=part.by_row.measuring(draws.measures), rows=rows, copies=copies)


def _drawn(truth: Ints, groups: Ints | None, classes: int, resamples: int, seed: int) -> Split:
    draws = (truth, classes, resamples, seed)
    enough = groups is not None and groups.max() + 1 >= FEWEST_GROUPS
    return Split(truth, Bootstrap(*draws), Bootstrap(*draws, groups) if enough else None)


def group_numbers(data: TaskData, split: str) -> Ints | None:
    rows = data.splits[split]
    return pd.factorize(rows["group"], use_na_sentinel=False)[0] if "group" in rows else None
