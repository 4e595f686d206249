"""The labelled splits that systems are scored on, each with its bootstrap draws."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from study.analysis.results import SplitName
from study.analysis.stats.bootstrap import Bootstrap, Estimate
from study.core.metrics import Floats, Ints, Metric
from study.core.targets import Target
from study.data.annotators.votes import are_tied
from study.data.benchmarks.published import main_label
from study.data.splits.stratified import FEWEST_GROUPS, stratified_folds
from study.data.task import TaskData
from study.spec.model import Spec

SCORED: tuple[SplitName, ...] = ("dev", "test")
Json = dict[str, Any]


@dataclass(frozen=True)
class Split:
    metric: Metric
    by_row: Bootstrap
    by_group: Bootstrap | None = None
    rows: Ints | slice = field(default_factory=lambda: slice(None))  # their places in the task's split
    copies: int = 0  # rows that repeat an earlier post, if they were looked for

    @property
    def truth(self) -> Ints:
        return self.by_row.truth

    @property
    def target(self) -> Target:
        return self.by_row.target

    @property
    def paired(self) -> Bootstrap:
        """The draws for a difference between systems, which take whole groups if there are enough."""
        return self.by_group or self.by_row

    @property
    def is_whole(self) -> bool:
        return isinstance(self.rows, slice)

    def score(self, answers: Ints) -> Floats:
        """Score any number of systems' answers to these rows."""
        return self.target.f1(self.target.counts(self.truth, answers), self.metric)

    def estimate(self, answers: Ints) -> Estimate:
        return self.by_row.fixed(answers)[self.metric]


Splits = dict[SplitName, Split]


def whole_split(spec: Spec, task: str, data: TaskData, name: str) -> Split:
    """Return the split with every row but those whose annotators tie, which only test may have."""
    rows = data.scored(name)
    draws = Bootstrap(data.targets(name)[rows], len(data.labels), spec.analysis.resamples, spec.seed)
    if (label := main_label(spec.tasks[task].dataset)) in data.labels:
        place = data.labels.index(label)
        draws = draws.measuring({**draws.measures, "label_f1": lambda totals: totals.each_f1()[..., place]})
    return Split(
        spec.tasks[task].metric, draws, _by_group(draws, group_numbers(data.splits[name].iloc[rows])), rows
    )


def without_copies(data: TaskData, name: str, whole: Split) -> Split:
    """Return the split without copies of earlier posts, or the whole split if no other row is left."""
    rows = np.flatnonzero(~data.repeats(name) & ~are_tied(data.splits[name]))
    copies = len(whole.truth) - len(rows)
    if not copies or not len(rows):
        return replace(whole, copies=copies)
    draws, groups = whole.by_row.on(data.targets(name)[rows]), group_numbers(data.splits[name].iloc[rows])
    return Split(whole.metric, draws, _by_group(draws, groups), rows, copies)


def cv_folds(spec: Spec, data: TaskData) -> Ints:
    """Return each dev row's fold, for cross-validating what is fitted on dev."""
    strata = data.target.strata(data.targets("dev"))
    return stratified_folds(strata, group_numbers(data.splits["dev"]), spec.analysis.folds)


def varies(truth: Ints) -> bool:
    """Return whether the rows have more than one answer."""
    return bool((truth != truth[0]).any())


def _by_group(draws: Bootstrap, groups: Ints | None) -> Bootstrap | None:
    return draws.on(draws.truth, groups) if groups is not None and groups.max() + 1 >= FEWEST_GROUPS else None


def group_numbers(rows: pd.DataFrame) -> Ints | None:
    return pd.factorize(rows["group"], use_na_sentinel=False)[0] if "group" in rows else None
