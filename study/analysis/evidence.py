"""All that the store knows about one task: the analysis's only input besides the spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from study.core.metrics import Floats
from study.data.task import TaskData
from study.members.base import Family
from study.members.kinds import KINDS
from study.members.sizes import Size
from study.search.outcome import SearchOutcome


@dataclass(frozen=True)
class MemberResult:
    """A finished member, aggregator or student."""

    index: int  # its place in the bag or arm
    run_id: str
    probabilities: dict[str, Floats]  # (rows, classes) for `dev` and `test`; refitted members lack `dev`
    metrics: dict[str, float]  # `train_seconds`, `predict_rows_per_second`, and others by kind
    fold_runs: tuple[str, ...] = ()  # if the task has folds, the run of each model that is served
    probe_scores: dict[str, Floats] = field(default_factory=dict)  # of its probes, if it has any, by split

    @property
    def runs(self) -> tuple[str, ...]:
        """The run ids of the member's served models, of which `run_id` is the first."""
        return self.fold_runs or (self.run_id,)


@dataclass(frozen=True)
class Evidence:
    """One task's stored results. Each list has only finished runs, in order of index, and may be empty."""

    data: TaskData
    families: dict[str, Family]  # with the settings that the search settled on
    bags: dict[str, list[MemberResult]]  # by family
    truncated: dict[str, float] = field(default_factory=dict)  # by family: the share of training posts cut
    sizes: dict[str, Size] = field(default_factory=dict)  # by family, if the choice weighs them
    searches: dict[str, SearchOutcome] = field(default_factory=dict)  # by family
    arms: dict[str, list[MemberResult]] = field(default_factory=dict)  # by the names in `ablation.ARMS`
    aggregators: dict[str, list[MemberResult]] = field(default_factory=dict)  # by aggregation
    refits: dict[str, list[MemberResult]] = field(default_factory=dict)  # by family, trained on train and dev
    students: dict[str, MemberResult] = field(default_factory=dict)  # by the `Pool.key` of their teacher
    unlabelled: tuple[str, ...] = ()  # the posts that students learnt on besides train
    missing: list[str] = field(default_factory=list)  # sentences on what the store lacks
    clock: dict[str, Any] | None = None  # how a `time` was spent, if one came to these members
    previous: TaskData | None = None  # the rows of the last run that had other ones


def retrained_families(families: Mapping[str, Family], data: TaskData, is_refit: bool) -> set[str]:
    """Return the families whose served fine-tunes have other weights than those that predicted dev.

    Each fine-tune has its own bias and its own scale of features, so dev shows neither for these.
    """
    return {
        name
        for name, family in families.items()
        if KINDS[family.kind].trains_by_steps
        if is_refit or (data.is_cross_fitted and family.serve == "refit")
    }
