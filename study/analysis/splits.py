"""The labelled splits that systems are scored on, each with its draws."""

from dataclasses import dataclass
from typing import Any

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

    @property
    def target(self) -> Target:
        return self.by_row.target


def scored_splits(data: TaskData, resamples: int, seed: int, main_label: str | None) -> dict[str, Split]:
    measures: dict[str, Measure] = {}
    if main_label is not None:
        measures["label_f1"] = lambda counts: data.target.per_label(counts)[2][
            ..., data.labels.index(main_label)
        ]

    def scored(split: str) -> Split:
        truth, groups = data.targets(split), group_numbers(data, split)
        draws = (truth, len(data.labels), resamples, seed)
        enough = groups is not None and groups.max() + 1 >= FEWEST_GROUPS
        by_row = Bootstrap(*draws)
        by_row = by_row.measuring({**by_row.measures, **measures})
        return Split(truth, by_row, Bootstrap(*draws, groups) if enough else None)

    return {split: scored(split) for split in SCORED if data.is_labelled(split)}


def group_numbers(data: TaskData, split: str) -> Ints | None:
    rows = data.splits[split]
    return pd.factorize(rows["group"], use_na_sentinel=False)[0] if "group" in rows else None
