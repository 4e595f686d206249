"""The labelled splits that systems are scored on, each with its draws."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from study.analysis.bootstrap import F1S, Bootstrap
from study.core.metrics import Ints, per_class
from study.data.splits import FEWEST_GROUPS
from study.data.task import TaskData

SCORED = ("dev", "test")
Json = dict[str, Any]


@dataclass(frozen=True)
class Split:
    truth: Ints
    by_row: Bootstrap
    by_group: Bootstrap | None


def scored_splits(data: TaskData, resamples: int, seed: int, main_label: str | None) -> dict[str, Split]:
    measures = dict(F1S)
    if main_label is not None:
        measures["label_f1"] = lambda counts: per_class(counts)[2][..., data.labels.index(main_label)]

    def scored(split: str) -> Split:
        truth, groups = data.targets(split), group_numbers(data, split)
        draws = (truth, len(data.labels), resamples, seed)
        enough = groups is not None and groups.max() + 1 >= FEWEST_GROUPS
        return Split(
            truth, Bootstrap(*draws).measuring(measures), Bootstrap(*draws, groups) if enough else None
        )

    return {split: scored(split) for split in SCORED if data.is_labelled(split)}


def group_numbers(data: TaskData, split: str) -> Ints | None:
    rows = data.splits[split]
    return pd.factorize(rows["group"], use_na_sentinel=False)[0] if "group" in rows else None
