"""A spec's blocks, and the rules that hold between them."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PlainValidator,
    SerializeAsAny,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from study.core.metrics import Metric
from study.core.settings import Settings
from study.data.identity import Augmentation
from study.data.settings import Part, Source
from study.ensembles.passage_check import PassageCheck
from study.ensembles.settings import DEFAULT_COMBINATIONS, Aggregation, Combination
from study.members.base import Family
from study.members.kinds import KINDS, parse_family
from study.search.settings import Search
from study.spec.ablation import ARMS
from study.spec.analysis import MARGINS, Analysis, OperatingPoint
from study.spec.duration import check_duration
from study.spec.passages import PassageSettings, augmentation_for, expand_boolean

if TYPE_CHECKING:
    from study.data.task import TaskData

# Names end up in run names, metric keys and file names.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=60)]
STUDENT = "student"  # the name of the system that distillation makes
ON_ALL_OF_TRAIN = ("ablation", "aggregations", "refit", "distill")  # these rule out folds and a time


def _parse_family(block: Any, info: ValidationInfo) -> Family:
    return parse_family(block, info.context)


Families = dict[Name, SerializeAsAny[Annotated[Family, PlainValidator(_parse_family)]]]


class Task(Source):
    families: Families = Field(default_factory=dict)  # the study's, with this task's overrides merged in
    metric: Metric = "weighted_f1"  # the study's, unless the task names its own
    unlabelled: Part | None = None  # more posts for a student to learn its teacher's answers on
    published: dict[str, float] = Field(default_factory=dict)  # a paper's test score for a system of ours


def checked_alias(alias: str) -> str:
    if not re.fullmatch(r"(?!latest$|v\d+$)[\w-]{1,255}", alias, re.ASCII | re.IGNORECASE):
        raise ValueError(
            f'MLflow takes no alias "{alias}". Use letters, digits, _ and -, but not "latest" or "v1".'
        )
    return alias


def _checked_size(size: ByteSize) -> ByteSize:
    if size < 1_000_000:
        raise ValueError(f"no model is as small as {size:,} bytes. Give the size with its unit, as in 100MB.")
    return size


class Ablation(Settings):
    family: str
    members: int = Field(10, ge=2)
    arms: tuple[str, ...] = Field(tuple(ARMS), min_length=1)


class Export(Settings):
    system: str | None = None  # none: the chosen one
    alias: Annotated[str, AfterValidator(checked_alias)] = "champion"
    int8: bool | None = None
    onnx: bool | None = None
    shrink: bool = False  # whether, if neither is stated, it takes the smallest form that keeps its answers
    max_size: Annotated[ByteSize, AfterValidator(_checked_size)] | None = None
    max_latency: float | None = Field(None, gt=0)  # ms for a post at the 95th percentile of length
    promote: Literal["unless_worse", "always"] = "unless_worse"  # whether the alias waits for evidence

    @property
    def chooses_form(self) -> bool:
        return bool(self.shrink or self.max_size) and self.int8 is None and self.onnx is None

    @property
    def is_measured(self) -> bool:
        """Whether the model is built with the analysis, which then reports what it takes to serve."""
        return bool(self.shrink or self.max_size or self.max_latency)

    @model_validator(mode="before")
    @classmethod
    def _keep_student_apart(cls, block: Any) -> Any:
        is_student = isinstance(block, dict) and block.get("system") == STUDENT
        return block | {"alias": STUDENT} if is_student else block


class Distill(Settings):
    family: str
    settings: dict[str, Any] = Field(default_factory=dict)  # where the student differs from that family

    def student(self, family: Family) -> Family:
        """Return the student's family. It has no class weights, as the teacher's probabilities carry them."""
        return family.changed({"class_weights": False, "members": 1} | self.settings)


class LauncherSettings(Settings):
    kind: Literal["projects", "processes", "mixed", "inline", "ray"] = "projects"
    workers: int | None = Field(None, ge=1)
    threads: int | None = Field(None, ge=1)
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    address: str | None = None  # of the Ray cluster; none: RAY_ADDRESS, or the one on this machine
    gpus: float = Field(0, ge=0)  # that Ray reserves for each member


class Spec(Settings):
    name: Annotated[str, StringConstraints(min_length=1, max_length=200)]
    description: str = ""
    metric: Metric = "weighted_f1"
    seed: int = 0
    time: Annotated[str, AfterValidator(check_duration)] | None = None  # then `families` are candidates
    families: Families
    tasks: dict[Name, Task] = Field(min_length=1)
    search: Search | None = None
    ablation: Ablation | None = None
    combiners: tuple[Combination, ...] = DEFAULT_COMBINATIONS
    aggregations: dict[Name, Aggregation] = Field(default_factory=dict)
    analysis: Analysis = Analysis()
    operating_point: OperatingPoint | None = None
    passages: Annotated[PassageSettings | None, BeforeValidator(expand_boolean)] = None
    refit: bool = False
    distill: Distill | None = None
    export: Export | None = None
    keep_weights: bool = True
    launcher: LauncherSettings = LauncherSettings()

    @property
    def exporting(self) -> Export:
        """The `export` block, or a default one, which shrinks the model if the selection weighs sizes."""
        return self.export or Export(shrink=self.analysis.trim)

    def check(self, data: "TaskData") -> PassageCheck | None:
        """Return the passage check that the systems of a task with these rows have."""
        return self.passages.check(data) if self.passages else None

    def harmless(self, data: "TaskData") -> str | None:
        """Return the harmless class of a task with these rows, if it has one."""
        return (self.passages or PassageSettings()).harmless_class(data)

    def augmentation(self, family: Family, data: "TaskData") -> Augmentation | None:
        """Return the labels of the made-up sentences that the family trains on, if it does."""
        is_wanted = "identity" in family.augment and self.analysis.mend_identity
        return augmentation_for(self.passages, data) if is_wanted else None

    def families_under(self, name: str) -> tuple[str, ...]:
        """Return the families that an aggregation reads. A family's name stands for itself."""
        return self.aggregations[name].families if name in self.aggregations else (name,)

    @model_validator(mode="before")
    @classmethod
    def _hand_down(cls, spec: Any) -> Any:
        """Give each task the study's metric and families, under its own overrides."""
        blocks = [spec.get(key) for key in ("tasks", "families")] if isinstance(spec, dict) else [None]
        if not all(isinstance(block, dict) for block in blocks):
            return spec  # the fields' own validation says what is wrong
        return spec | {"tasks": {name: _inherit(task, spec) for name, task in spec["tasks"].items()}}

    @model_validator(mode="after")
    def _check_serving(self) -> Self:
        if (self.export or self.distill) and not self.keep_weights:
            raise ValueError("`export` and `distill` need the members' weights. Set `keep_weights: true`.")
        if self.distill:
            learners = [
                name for name, family in self.families.items() if KINDS[family.kind].takes_soft_labels
            ]
            _check_known("distill.family (those that learn soft labels)", [self.distill.family], learners)
            if STUDENT in (*self.families, *self.aggregations):
                raise ValueError(f'"{STUDENT}" is the name of the distilled system. Rename the other.')
            family = self.families[self.distill.family]
            for key in self.distill.settings:
                _check_known("distill.settings", [key], [name for name in family.recipe() if name != "kind"])
            try:
                self.distill.student(family)
            except ValidationError as error:
                raise ValueError(f"distill.settings: {error.errors()[0]['msg']}") from None
        return self

    @model_validator(mode="after")
    def _check_folds_and_time(self) -> Self:
        used = [key for key in ON_ALL_OF_TRAIN if getattr(self, key)]
        if used and self.time:
            raise ValueError(
                f"`time` plans only bags and a search, so `{used[0]}` can't go with it. Remove that, or "
                "train every family whole with `time: null`."
            )
        if used and any(task.folds for task in self.tasks.values()):
            raise ValueError(f"`{used[0]}` needs members that fit on all of train. Remove it, or `folds`.")
        for name, task in self.tasks.items():
            for key, family in task.families.items():
                if not task.folds and family.serve == "refit":  # it needs no out-of-fold models
                    continue
                if (task.folds or 1) % (models := family.models(task.folds or 0)):
                    raise ValueError(
                        f"families.{key}.folds is {models}, so give the task {name} `folds` that are a "
                        f"multiple of {models}."
                    )
        if self.time and self.launcher.kind == "ray":
            raise ValueError("`time` measures this machine, so it can't plan for a Ray cluster. Remove one.")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for combination in self.combiners:
            _check_known("combiners", combination.families, self.families)
        named = [name for each in self.combiners for name in each.scopes(self.families)]
        named = [name for name in named if name.startswith("all/") or not self.time]  # which drops families
        _check_known("analysis.choose", [self.analysis.choose], [*MARGINS, *named])
        if self.ablation:
            _check_known("ablation.family", [self.ablation.family], self.families)
            _check_known("ablation.arms", self.ablation.arms, ARMS)
        if self.search:
            _check_known("search.family", self.search.family, self.families)
            for task in self.tasks.values():
                for name in self.search.family:
                    self.search.check(name, task.families[name])
        with_features = [name for name, family in self.families.items() if KINDS[family.kind].has_features]
        for name, aggregation in self.aggregations.items():
            key = f"aggregations.{name}.families (those with features)"
            _check_known(key, aggregation.families, with_features)
            if name in self.families:
                raise ValueError(f'aggregations.{name}: a family is named "{name}" too. Rename one of them.')
        return self


def _inherit(task: Any, spec: dict[str, Any]) -> Any:
    if not isinstance(task, dict) or not isinstance(overrides := task.get("families", {}), dict):
        return task
    families = spec["families"] | overrides
    for name, override in overrides.items():
        if name not in spec["families"]:
            _check_known("a task's families", [name], spec["families"])
        if isinstance(override, dict) and isinstance(spec["families"][name], dict):
            families[name] = spec["families"][name] | override
    metric = spec.get("metric", "macro_f1" if task.get("labels") or task.get("label_separator") else "")
    return ({"metric": metric} if metric != "" else {}) | task | {"families": families}


def _check_known(key: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f'{key}: there is no "{name}". Choose from: {", ".join(known) or "(none)"}.')
