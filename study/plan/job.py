"""One model to train. A bag's member, a fold, a trial, a refit and a student differ only in its values."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializeAsAny, model_validator

from study.core.hashing import digest
from study.data.identity import Augmentation
from study.data.task import TaskData
from study.ensembles.passage_check import PassageCheck
from study.members.base import Family
from study.members.kinds import parse_family
from study.members.rows import Seeds
from study.plan.parts import Role
from study.text.passages import Passages
from study.text.worst_passages import read_passages

RECIPE_VERSION = 1  # raise it with any change to the mathematics that the same settings stand for
LABELS = "labels"  # as a job's targets: the rows' own
UNLABELLED = "unlabelled"  # among a job's rows: the task's posts that are in no split
REFIT: dict[str, Any] = {"fits": ("train", "dev"), "answers": ("test",)}


def _fields(passages: Passages | None) -> dict[str, Any] | None:
    return asdict(passages) if passages else None


class Job(BaseModel):
    """One model to train, with all that a worker needs besides the store."""

    model_config = ConfigDict(frozen=True)

    # What the result depends on
    data: str
    family: SerializeAsAny[Annotated[Family, PlainValidator(lambda block: parse_family(block))]]
    revision: str
    seeds: Seeds
    replicate: int = 0
    labelled: str = ""  # a hash of train and dev alone, which is all of the data that its weights depend on
    fits: tuple[str, ...] = ("train",)
    fold: int | None = None  # of train, which it leaves out
    role: Role = Role.WHOLE
    targets: str = LABELS  # or the key of the soft labels that the store holds for those rows
    answers: tuple[str, ...] = ("dev", "test")  # of these, the splits that the task has
    passages: Annotated[Passages | None, PlainValidator(read_passages), PlainSerializer(_fields)] = None
    augmentation: Augmentation | None = None
    builds_on: tuple[str, ...] = ()  # the keys of what must be finished first, such as a student's teacher

    # Where it is filed, and what its record keeps
    inputs: str  # where the store has its rows
    files: dict[str, str] = {}  # and, by setting, any pretrained files that were shipped through it
    task: str
    family_name: str
    place: tuple[str, ...]  # the runs that it is nested in, under its task's
    title: str
    index: int
    tags: dict[str, str] = {}  # further ones for its run, by their names after "study."
    keeps: frozenset[str] = frozenset()  # "weights", "features"
    check: PassageCheck | None = None  # whose passages it answers, for a sample of each split
    probes: tuple[str, ...] = ()  # those of its family's that it fits

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Read earlier formats. Up to 8 a job had no role, and 1 had flags for refits and students."""
        if "role" not in fields and fields.get("fold") is not None:
            fields = fields | {"role": Role.FOLD if "test" in fields["answers"] else Role.OUT_OF_FOLD}
        if soft_labels := fields.get("lesson"):
            teacher = fields.get("tags", {}).get("teacher")
            return fields | taught(soft_labels, *filter(None, [teacher]))
        return fields | REFIT if fields.get("refit") else fields

    @property
    def key(self) -> str:
        return self._key_on(self.data)

    @property
    def weights_key(self) -> str:
        """The key of the weights, which jobs share if they differ only in their test posts."""
        return self._key_on(self.labelled)

    def _key_on(self, data: str) -> str:
        rows = "dev" in self.fits if self.targets == LABELS else self.targets
        recipe, fold = self.family.identity(), [] if self.fold is None else [self.fold]
        way = self.passages  # without its rule, which changes no weight, so that a stored member is reused
        later: list[object] = [*fold, *([(way.longest, way.size, way.most, way.harmless)] if way else [])]
        later += [self.augmentation] if self.augmentation else []
        return digest(RECIPE_VERSION, data, recipe, self.revision, self.seeds, self.replicate, rows, *later)

    def part_of(self, data: TaskData) -> TaskData:
        """Return the task's rows as this model sees them."""
        return data.for_fold(self.fold, self.family.models(data.folds))

    @property
    def trunk_key(self) -> str:
        """The key of the encoder's frozen layers, which is empty if none is frozen."""
        layers = self.family.trunk_layers
        return digest(self.revision, layers) if layers else ""


def taught(soft_labels: str, *teachers: str) -> dict[str, Any]:
    """Return the values that make a job a student's."""
    return {"fits": ("train", UNLABELLED), "targets": soft_labels, "builds_on": teachers}
