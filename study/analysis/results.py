"""The types of results.json (docs/reference/report.md). mypy lets no code change what is built."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeGuard, get_args

from typing_extensions import ReadOnly, TypedDict

from study.core.metrics import Metric

SplitName = Literal["dev", "test"]
Section = Mapping[str, Any]  # a part whose keys are not declared here


class Estimated(TypedDict):
    value: ReadOnly[float]
    interval: ReadOnly[Sequence[float]]


class Measures(TypedDict):
    weighted_f1: ReadOnly[float]
    macro_f1: ReadOnly[float]
    micro_f1: ReadOnly[NotRequired[float]]  # with several labels
    label_f1: ReadOnly[NotRequired[float]]  # of a shared task's main label


class Scores(Measures):
    """A system's, on one split."""

    interval: ReadOnly[Sequence[float]]  # of the task's metric
    intervals: ReadOnly[Mapping[str, Sequence[float]]]  # by measure
    group_interval: ReadOnly[Sequence[float] | None]
    spread: ReadOnly[Mapping[str, float] | None]  # of a bag's single members
    versus: ReadOnly[Mapping[str, Estimated]]  # by the rival's role


class ServedScores(Scores):
    rows: ReadOnly[int]
    copies: ReadOnly[int]
    all_rows: ReadOnly[float]
    before_point: ReadOnly[float]
    beats_guessing: ReadOnly[bool | None]
    small_classes: ReadOnly[Mapping[str, int]]
    large_classes: ReadOnly[Estimated | None]


class About(TypedDict):
    title: ReadOnly[str]
    members: ReadOnly[int]
    families: ReadOnly[Sequence[str]]
    weights: ReadOnly[Mapping[str, float] | None]
    fitted_parts: ReadOnly[int]
    out_of_fold: ReadOnly[bool]
    optimistic: ReadOnly[bool]
    transductive: ReadOnly[bool]
    resampled: ReadOnly[str]


class ServedResults(About):
    dev: ReadOnly[ServedScores | None]  # a refit has none
    test: ReadOnly[ServedScores | None]
    collapsed: ReadOnly[bool]
    at_point: ReadOnly[bool]
    left_out: ReadOnly[int]


class SystemResults(About):
    dev: ReadOnly[Scores | None]
    test: ReadOnly[Scores | None]
    served: ReadOnly[NotRequired[ServedResults]]  # the mean of single members has none


class Trimmed(TypedDict):
    system: ReadOnly[str]  # the vote that the rule chose
    weights: ReadOnly[Mapping[str, float]]  # in it, of the families that were dropped
    bytes: ReadOnly[int]  # that this saves, roughly


class Small(TypedDict):
    system: ReadOnly[str]
    max_size: ReadOnly[int]  # the limit under which it would be chosen


class Choice(TypedDict):
    best: ReadOnly[str]
    close: ReadOnly[Sequence[str]]
    ruled_out: ReadOnly[Sequence[str]]
    too_large: ReadOnly[Sequence[str]]
    gap: ReadOnly[float]
    standard_error: ReadOnly[float]
    trimmed: ReadOnly[Trimmed | None]
    small: ReadOnly[Small | None]


class Int8Change(TypedDict):
    posts: ReadOnly[Literal["dev", "test", "spliced"]]
    rows: ReadOnly[int]
    asked: ReadOnly[int]  # the closest calls among them
    changed: ReadOnly[int]
    cost: ReadOnly[float]  # in accuracy, as the probabilities before the conversion expect it


class Running(TypedDict):
    memory: ReadOnly[int]  # in bytes
    ms: ReadOnly[float]  # for a usual post
    slow_ms: ReadOnly[float]


class Exported(TypedDict):
    onnx: ReadOnly[bool]
    int8: ReadOnly[bool]
    passed_over: ReadOnly[Sequence[str]]  # why it is in no smaller form
    upgraded: ReadOnly[NotRequired[Sequence[str]]]  # the families of an earlier format that were changed
    int8_changes: ReadOnly[Sequence[Int8Change]]
    scored_in_int8: ReadOnly[bool]  # whether its test scores count those changes
    bytes: ReadOnly[int]
    running: ReadOnly[Running | None]  # if the export `is_measured`


class Shipping(TypedDict):
    picked: ReadOnly[str | None]  # None if no system is within the limits
    systems: ReadOnly[Mapping[str, Exported]]


class TaskResults(TypedDict):
    metric: ReadOnly[Metric]
    dataset: ReadOnly[str | None]
    labels: ReadOnly[Sequence[str]]
    several_labels: ReadOnly[bool]
    text_columns: ReadOnly[Sequence[str]]
    columns: ReadOnly[Mapping[str, Sequence[str]]]
    passages: ReadOnly[str | None]
    rows: ReadOnly[Mapping[str, int]]
    folds: ReadOnly[int | None]
    scored: ReadOnly[Sequence[SplitName]]
    level: ReadOnly[float]
    analysis: ReadOnly[Section]
    notes: ReadOnly[Sequence[str]]
    warnings: ReadOnly[Sequence[str]]
    changes: ReadOnly[Section | None]
    positive: ReadOnly[str]
    missing: ReadOnly[Sequence[str]]
    chosen: ReadOnly[str | None]
    chosen_on_dev: ReadOnly[str | None]
    choice: ReadOnly[Choice | None]
    baselines: ReadOnly[Mapping[str, str | None] | None]
    posts: ReadOnly[Section | None]
    operating_point: ReadOnly[Section | None]
    routes: ReadOnly[Section | None]
    unfamiliar: ReadOnly[Section | None]
    review: ReadOnly[NotRequired[Section | None]]
    identity: ReadOnly[Section | None]
    distillation: ReadOnly[Section | None]
    disguises: ReadOnly[Sequence[Section] | None]
    thresholds: ReadOnly[Sequence[float] | None]
    votes: ReadOnly[Section | None]
    systems: ReadOnly[Mapping[str, SystemResults]]
    diagnosis: ReadOnly[Mapping[SplitName, Section]]
    families: ReadOnly[Mapping[str, Section]]
    aggregations: ReadOnly[Mapping[str, Section]]
    curves: ReadOnly[Mapping[str, Section]]
    ablation: ReadOnly[Section | None]
    searches: ReadOnly[Mapping[str, Section]]
    published: ReadOnly[Sequence[Section]]
    published_systems: ReadOnly[Mapping[str, float]]
    main_label: ReadOnly[str | None]
    cross_fitted: ReadOnly[NotRequired[bool]]  # these three are absent only from an earlier release's
    learning: ReadOnly[NotRequired[Mapping[str, Section]]]
    clock: ReadOnly[NotRequired[Section | None]]
    shipping: ReadOnly[NotRequired[Shipping]]  # if the export `is_measured`
    speeds: ReadOnly[NotRequired[Section]]  # with `export.max_latency`


class ChosenResults(TaskResults):
    """Of a task that has a finished member."""

    chosen: ReadOnly[str]
    chosen_on_dev: ReadOnly[str]
    choice: ReadOnly[Choice]
    baselines: ReadOnly[Mapping[str, str | None]]


class Results(TypedDict):
    format: ReadOnly[int]
    name: ReadOnly[str]
    description: ReadOnly[str]
    tasks: ReadOnly[Mapping[str, TaskResults]]


def f1_scores(scores: Scores) -> dict[str, float]:
    """By each metric that the task has."""
    measures: Section = scores
    return {metric: measures[metric] for metric in get_args(Metric) if metric in measures}


def has_choice(task: TaskResults) -> TypeGuard[ChosenResults]:
    return task["chosen"] is not None
