"""The types of results.json (docs/reference/report.md). mypy lets no code change what is built."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeGuard, get_args

from typing_extensions import ReadOnly, TypedDict

from study.core.metrics import Metric

SplitName = Literal["dev", "test"]
Section = Mapping[str, Any]  # settings, or a part that another package builds
Lines = Mapping[str, Sequence[float]]  # a curve's coordinates, by axis


class Estimated(TypedDict):
    value: ReadOnly[float]
    interval: ReadOnly[Sequence[float]]


class Rate(Estimated):
    hits: ReadOnly[int]
    rows: ReadOnly[int]


Rates = Mapping[str, Rate | None]  # None where there is no row to count


class Measures(TypedDict):
    weighted_f1: ReadOnly[float]
    macro_f1: ReadOnly[float]
    micro_f1: ReadOnly[NotRequired[float]]  # of a multilabel task
    label_f1: ReadOnly[NotRequired[float]]  # of a shared task's main label


class Scores(Measures):
    """One system's scores on one split."""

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
    ms: ReadOnly[float]  # for a post of median length
    slow_ms: ReadOnly[float]  # for a post at the 95th percentile of length


class MustPass(TypedDict):
    rows: ReadOnly[int]
    failed: ReadOnly[Sequence["Post"]]


class RuleCounts(TypedDict):
    """Counts of posts. A corrected or spoilt one has another label than the model alone gave it."""

    matched: ReadOnly[int]
    corrected: ReadOnly[int]
    spoilt: ReadOnly[int]
    reviewed: ReadOnly[int]


class RulesResults(TypedDict):
    rows: ReadOnly[int]
    score: ReadOnly[float]
    without: ReadOnly[float]
    all: ReadOnly[RuleCounts]
    by_rule: ReadOnly[Mapping[str, RuleCounts]]


class Exported(TypedDict):
    onnx: ReadOnly[bool]
    int8: ReadOnly[bool]
    passed_over: ReadOnly[Sequence[str]]  # why it is in no smaller form
    upgraded: ReadOnly[NotRequired[Sequence[str]]]  # the families of an earlier format that were changed
    int8_changes: ReadOnly[Sequence[Int8Change]]
    scored_in_int8: ReadOnly[bool]  # whether its test scores count those changes
    bytes: ReadOnly[int]
    running: ReadOnly[Running | None]  # if the export `is_measured`
    must_pass: ReadOnly[NotRequired[MustPass | None]]


class Shipping(TypedDict):
    picked: ReadOnly[str | None]  # None if no system is within the limits
    systems: ReadOnly[Mapping[str, Exported]]


class OldAndNew(TypedDict):
    """The scores of an alias's holder and of a new version, on dev rows that neither trained on."""

    rows: ReadOnly[int]
    old: ReadOnly[float]
    new: ReadOnly[float]
    difference: ReadOnly[Estimated]


class Promotion(TypedDict):
    model: ReadOnly[str]  # its address in the registry, without a version
    version: ReadOnly[str]
    alias: ReadOnly[str]  # the one that it was to take
    given: ReadOnly[str]  # that alias, or else its challenger's
    holder: ReadOnly[str | None]  # the other version that had the alias
    reason: ReadOnly[str]
    scores: ReadOnly[OldAndNew | None]


class Changes(TypedDict):
    added: ReadOnly[int]
    removed: ReadOnly[int]
    relabelled: ReadOnly[int]
    new_classes: ReadOnly[Sequence[str]]
    lost_classes: ReadOnly[Sequence[str]]
    test: ReadOnly[Mapping[str, int]]  # its rows `before`, `kept` and `now`


class Post(TypedDict):
    id: ReadOnly[str]
    text: ReadOnly[str]
    label: ReadOnly[str]
    predicted: ReadOnly[str]
    confidence: ReadOnly[float]


class DevPost(Post):
    disagreement: ReadOnly[float]


class Shortfall(TypedDict):
    nearest: ReadOnly[Rate | None]
    level: ReadOnly[float]  # of the interval in `nearest`
    more_rows: ReadOnly[int | None]
    fewest: ReadOnly[int | None]


class AutomaticPart(TypedDict, total=False):
    automatic: ReadOnly[Rate]
    error: ReadOnly[Rate | None]
    missed: ReadOnly[Rate | None]


class PointOutcome(AutomaticPart, total=False):
    """An operating point's outcome on one split. Its keys depend on the kind of target."""

    score: ReadOnly[Estimated]
    precision: ReadOnly[Rate]
    recall: ReadOnly[Rate]
    reviewed: ReadOnly[float]
    errors_caught: ReadOnly[float | None]
    counts: ReadOnly[Mapping[str, int]]
    score_of_rest: ReadOnly[float | None]


class Threshold(TypedDict):
    threshold: ReadOnly[float]
    precision: ReadOnly[Rate]
    recall: ReadOnly[Rate]


class PointTargets(TypedDict):
    label: ReadOnly[str | None]
    precision: ReadOnly[float | None]
    recall: ReadOnly[float | None]
    review: ReadOnly[float | None]
    error: ReadOnly[float | None]


class PointResults(PointTargets):
    problem: ReadOnly[str | None]
    reached: ReadOnly[bool | None]
    threshold: ReadOnly[float | None]
    review_below: ReadOnly[float | None]
    band: ReadOnly[Sequence[float] | None]
    watched: ReadOnly[str | None]  # the label whose misses are counted
    best_precision: ReadOnly[float | None]
    shortfall: ReadOnly[Shortfall | None]
    error_shortfall: ReadOnly[Shortfall | None]
    curve: ReadOnly[Lines | None]
    thresholds: ReadOnly[Sequence[Threshold] | None]
    test: ReadOnly[PointOutcome | None]
    dev: ReadOnly[PointOutcome]


class RouteOption(TypedDict):
    error: ReadOnly[float]
    dev: ReadOnly[Rates]  # `automatic` and `error`
    test: ReadOnly[NotRequired[Rates]]


class Routes(TypedDict):
    curves: ReadOnly[Mapping[SplitName, Lines]]
    options: ReadOnly[Sequence[RouteOption]]


class Identity(TypedDict):
    harmless: ReadOnly[str]
    failing: ReadOnly[float]
    taught: ReadOnly[Sequence[str]]
    reversed: ReadOnly[bool]
    groups: ReadOnly[Mapping[str, Mapping[str, Rate]]]
    hostile: ReadOnly[Mapping[str, Rate]]
    missed: ReadOnly[NotRequired[Rate]]  # of the hostile sentences on the `taught` groups, or else of all
    mended: ReadOnly[bool]
    mendable: ReadOnly[bool]


class StudentGain(TypedDict):
    student: ReadOnly[float]
    teacher: ReadOnly[float]
    kept: ReadOnly[float | None]


class Distillation(TypedDict):
    teacher: ReadOnly[str]
    single: ReadOnly[str]
    unlabelled: ReadOnly[int]
    gains: ReadOnly[Mapping[SplitName, StudentGain]]
    rows_per_second: ReadOnly[Mapping[str, float]]


class Disguise(TypedDict):
    disguise: ReadOnly[str]
    unchanged: ReadOnly[Rate]
    still_caught: ReadOnly[Rate | None]
    flagged_clean: ReadOnly[Rate | None]
    flagged: ReadOnly[Rate | None]


class VoteScores(TypedDict):
    accuracy: ReadOnly[Rate]
    score: ReadOnly[Estimated | None]


class AnnotatorVotes(TypedDict):
    agreement: ReadOnly[Section | None]
    scores: ReadOnly[
        Mapping[SplitName, Mapping[str, VoteScores]]
    ]  # of `unanimous`, `contested` and `single` posts
    test_ties: ReadOnly[int | None]


class ClassScores(TypedDict):
    rows: ReadOnly[int]
    average_precision: ReadOnly[NotRequired[float | None]]  # of a multilabel task
    precision: ReadOnly[Estimated]
    recall: ReadOnly[Estimated]
    f1: ReadOnly[Estimated]


class Reliability(TypedDict):
    bins: ReadOnly[Sequence[Mapping[str, float]]]
    error: ReadOnly[float]


class SliceRates(TypedDict):
    rows: ReadOnly[int]
    accuracy: ReadOnly[Rate]
    recall: ReadOnly[Rate | None]
    false_positive_rate: ReadOnly[Rate | None]


class Slice(SliceRates):
    value: ReadOnly[str | None]  # None for the rarer `values` together
    values: ReadOnly[int]
    score: ReadOnly[Estimated | None]


class Diagnosis(TypedDict):
    confusion: ReadOnly[Sequence[Any]]  # (classes, classes), or (labels, 2, 2) if multilabel
    classes: ReadOnly[Sequence[ClassScores]]
    reliability: ReadOnly[Reliability]
    slices: ReadOnly[Mapping[str, Sequence[Slice]]]
    periods: ReadOnly[NotRequired[Sequence[str]]]  # the slices that are of dates
    copies: ReadOnly[Mapping[str, int | Estimated | None] | None]


class MemberRecord(TypedDict):
    index: ReadOnly[int]
    run_id: ReadOnly[str]
    dev: ReadOnly[float]
    test: ReadOnly[float | None]
    collapsed: ReadOnly[bool]
    train_seconds: ReadOnly[float | None]
    steps: ReadOnly[int | None]


class Bag(TypedDict):
    settings: ReadOnly[Section]
    members: ReadOnly[Sequence[MemberRecord]]


class FamilyResults(Bag):
    title: ReadOnly[str]
    truncated: ReadOnly[float | None]


class AggregationResults(Bag):
    versus_soft: ReadOnly[Mapping[SplitName, Estimated] | None]


class Band(TypedDict):
    mean: ReadOnly[Sequence[float]]
    low: ReadOnly[Sequence[float]]
    high: ReadOnly[Sequence[float]]


class SplitCurve(Band):
    sd: ReadOnly[Sequence[float]]
    flips: ReadOnly[Band]
    gain: ReadOnly[Estimated]


class Enough(TypedDict):
    share: ReadOnly[float]
    gain: ReadOnly[float]
    size: ReadOnly[int]
    members: ReadOnly[int]
    train_seconds: ReadOnly[float | None]
    still_rising: ReadOnly[bool]


class SizeCurve(TypedDict):
    pool: ReadOnly[int]
    half: ReadOnly[int]
    sizes: ReadOnly[Sequence[int]]
    test: ReadOnly[SplitCurve | None]
    dev: ReadOnly[SplitCurve]
    enough: ReadOnly[Enough]


class ArmResults(SizeCurve):
    title: ReadOnly[str]
    members: ReadOnly[Sequence[MemberRecord]]


class GainSource(TypedDict):
    main: ReadOnly[str | None]
    leader: ReadOnly[str]
    leads: ReadOnly[Mapping[str, Estimated]]
    tied: ReadOnly[Sequence[str]]
    untested: ReadOnly[Sequence[str]]


class Replicates(TypedDict):
    agree: ReadOnly[bool]
    largest_difference: ReadOnly[float]
    flips: ReadOnly[float]


class AblationResults(TypedDict):
    family: ReadOnly[str]
    arms: ReadOnly[Mapping[str, ArmResults]]
    absent: ReadOnly[Sequence[str]]
    source: ReadOnly[GainSource | None]
    replicates: ReadOnly[Replicates | None]


class TrialResults(TypedDict):
    number: ReadOnly[int]
    settings: ReadOnly[Section]
    scores: ReadOnly[Sequence[float]]
    pruned: ReadOnly[bool]
    mean: ReadOnly[float | None]


class SearchResults(TypedDict):
    study_name: ReadOnly[str]
    trials: ReadOnly[Sequence[TrialResults]]
    best: ReadOnly[int]
    confirmation: ReadOnly[Mapping[str, Sequence[float]]]
    settings: ReadOnly[Section]
    importances: ReadOnly[Mapping[str, float]]
    confirmation_means: ReadOnly[Mapping[str, float | None]]
    kept_spec: ReadOnly[bool]
    seed_sd: ReadOnly[float | None]
    trial_sd: ReadOnly[float | None]
    noise_sd: ReadOnly[float | None]


class PublishedScore(TypedDict):
    system: ReadOnly[str]
    metric: ReadOnly[Metric]
    score: ReadOnly[float]
    source: ReadOnly[str]


class LearningCurve(TypedDict):
    rows: ReadOnly[Sequence[int]]
    dev: ReadOnly[Sequence[Estimated]]
    last_doubling: ReadOnly[Estimated]


class ClockStep(TypedDict):
    family: ReadOnly[str]
    action: ReadOnly[str]
    seconds: ReadOnly[float]
    reused: ReadOnly[bool]
    dev: ReadOnly[Estimated | None]


class LateGain(Estimated):
    since: ReadOnly[int]  # the index of a step


class Undone(TypedDict):
    family: ReadOnly[str]
    what: ReadOnly[str]
    seconds: ReadOnly[float | None]
    fault: ReadOnly[str | None]


class ClockScores(TypedDict):
    steps: ReadOnly[Sequence[ClockStep]]
    vote: ReadOnly[str | None]
    late_gain: ReadOnly[LateGain | None]


class ClockResults(ClockScores):
    limit: ReadOnly[str]
    seconds: ReadOnly[float]
    interrupted: ReadOnly[bool]
    undone: ReadOnly[Sequence[Undone]]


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
    changes: ReadOnly[Changes | None]
    positive: ReadOnly[str]
    missing: ReadOnly[Sequence[str]]
    chosen: ReadOnly[str | None]
    chosen_on_dev: ReadOnly[str | None]
    choice: ReadOnly[Choice | None]
    baselines: ReadOnly[Mapping[str, str | None] | None]
    posts: ReadOnly[Mapping[str, Sequence[DevPost]] | None]
    operating_point: ReadOnly[PointResults | None]
    routes: ReadOnly[Routes | None]
    unfamiliar: ReadOnly[Mapping[SplitName, Rate] | None]
    review: ReadOnly[Mapping[SplitName, Rates] | None]
    identity: ReadOnly[Identity | None]
    distillation: ReadOnly[Distillation | None]
    disguises: ReadOnly[Sequence[Disguise] | None]
    thresholds: ReadOnly[Sequence[float] | None]
    votes: ReadOnly[AnnotatorVotes | None]
    systems: ReadOnly[Mapping[str, SystemResults]]
    diagnosis: ReadOnly[Mapping[SplitName, Diagnosis]]
    families: ReadOnly[Mapping[str, FamilyResults]]
    aggregations: ReadOnly[Mapping[str, AggregationResults]]
    curves: ReadOnly[Mapping[str, SizeCurve]]
    ablation: ReadOnly[AblationResults | None]
    searches: ReadOnly[Mapping[str, SearchResults]]
    published: ReadOnly[Sequence[PublishedScore]]
    published_systems: ReadOnly[Mapping[str, float]]
    main_label: ReadOnly[str | None]
    cross_fitted: ReadOnly[bool]
    learning: ReadOnly[Mapping[str, LearningCurve]]
    rules: ReadOnly[Mapping[SplitName, RulesResults] | None]
    clock: ReadOnly[ClockResults | None]
    shipping: ReadOnly[NotRequired[Shipping]]  # if the export `is_measured`
    speeds: ReadOnly[NotRequired[Section]]  # with `export.max_latency`
    promotion: ReadOnly[NotRequired[Promotion]]  # once `study run` has registered the model


class ChosenResults(TaskResults):
    """The results of a task that has a finished member."""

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
    """Return the score under each metric that the task has."""
    measures: Section = scores
    return {metric: measures[metric] for metric in get_args(Metric) if metric in measures}


def has_choice(task: TaskResults) -> TypeGuard[ChosenResults]:
    return task["chosen"] is not None
