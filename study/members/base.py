"""The member contract: fit with given seeds, return probabilities, save and load."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

import numpy as np
from pydantic import Field, field_validator

from study.core.finite import check_finite
from study.core.metrics import Floats, Ints
from study.core.settings import Settings
from study.core.targets import Classes, Target
from study.members.costs import Cost, Workload
from study.members.rows import Log, Outputs, Profile, Rows, Seeds, SplitPosts
from study.text import normalize, steps_of
from study.text.passages import Passages

FORMAT = 9  # of `HEADER`; docs/reference/store.md says what each format added
TRUNK = "trunk"  # the folder of a trunk, within a member's or a bag's
HEADER = "member.json"


class Family(Settings):
    """The settings that every kind of member has."""

    pretrained: ClassVar[tuple[str, ...]] = ()  # the settings that name pretrained files
    optional: ClassVar[tuple[str, ...]] = ()  # settings that a member's key leaves out at their default
    is_baseline: ClassVar[bool] = False  # whether it is the cheap model that a report compares others with

    kind: str
    members: int = Field(1, ge=1)
    normalize: tuple[str, ...] = ()
    holdout: float = Field(0.0, ge=0, le=0.5)
    bootstrap: bool = False
    serve: Literal["folds", "refit"] = "folds"  # what answers new posts, when a task has folds
    augment: tuple[Literal["identity"], ...] = ()  # kinds of synthetic rows to train on too
    probes: tuple[Literal["novelty", "identity"], ...] = ()  # see `study.members.probes`

    @field_validator("normalize", mode="before")
    @classmethod
    def _resolve_preset(cls, recipe: object) -> object:
        return steps_of(recipe) if isinstance(recipe, str | list | tuple) else recipe

    def recipe(self) -> dict[str, Any]:
        """Return the settings that affect a result. Pretrained files count by `Profile.revision` instead."""
        return self.model_dump(mode="json", exclude={"members", *self.pretrained})

    def identity(self) -> dict[str, Any]:
        """Return the recipe less any optional setting at its default, so that old keys stay valid."""
        fields = type(self).model_fields
        optional = ("serve", "augment", "probes", *self.optional)
        idle = {name for name in optional if getattr(self, name) == fields[name].default}
        return {name: value for name, value in self.recipe().items() if name not in idle}

    def portable(self) -> dict[str, Any]:
        """Return the settings for a saved member, which names a local file without the path to it."""
        settings = self.model_dump(mode="json")
        files = {name: Path(settings[name]) for name in self.pretrained if settings[name]}
        return settings | {name: path.name for name, path in files.items() if path.is_absolute()}

    def pinned(self, revision: str) -> Self:
        """Return the family tied to the revision of its pretrained files, if it can name one."""
        return self

    def models(self, folds: int) -> int:
        """Return how many models a member has, on a task with this many folds."""
        return folds or 1

    def served_rows(self, work: Workload, most: int | None = None) -> int:
        """Return how many rows each of a member's served models fits on."""
        whole = min(len(work.train), most or len(work.train))
        return work.rows(self.models(work.folds), most) if self.serve == "folds" else whole

    @property
    def window(self) -> int:
        """The most tokens that a member reads at once, or 0 if it has no limit."""
        return 0

    @property
    def trunk_layers(self) -> int | str:
        """The number of frozen encoder layers that the family's members share, or "all"."""
        return 0

    @property
    def may_use_16_bits(self) -> bool:
        """Whether the hardware decides the precision of its members' arithmetic."""
        return False

    @property
    def hub_name(self) -> str | None:
        """The encoder's name on the hub, or None. A local folder's path is private, so it gives None too."""
        return None

    def encoder_settings(self) -> dict[str, Any]:
        """Return the settings that another family needs to use the same encoder, if there is one."""
        return {}

    def in_less_memory(self, times: int) -> Self:
        """Return the family with micro-batches so many times smaller, after running out of memory."""
        return self

    def describe(self) -> str:
        """Return what a report calls a member of this family."""
        return self.kind

    def changed(self, changes: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | changes)


class SharedLayers(Protocol):
    """A trunk: the frozen layers that a family's members have in common."""

    def save(self, folder: Path) -> None: ...

    def quantize(self) -> None: ...


F = TypeVar("F", bound=Family)


class Member(ABC, Generic[F]):
    """One classifier of an ensemble. A kind implements `_fit`, `_predict`, `_save` and `_load`.

    Those get normalised text, and import any heavy library themselves, as reading a spec imports every kind.
    """

    family_type: ClassVar[type[Family]]
    needs: ClassVar[tuple[str, ...]]  # the distributions that an exported member of this kind imports
    light_needs: ClassVar[tuple[str, ...] | None] = None  # the same in an ONNX model, if it can be in one
    has_features: ClassVar[bool] = False
    takes_soft_labels: ClassVar[bool] = False  # and weights. If not, it gets repeated rows in their place
    has_int8: ClassVar[bool] = False  # whether its exporter can quantize it
    trains_by_steps: ClassVar[bool] = False  # and so takes long enough to deserve a process of its own
    supports_multilabel: ClassVar[bool] = True
    has_vocabulary: ClassVar[bool] = False  # whether its files hold words of the training posts
    takes_pairs: ClassVar[bool] = True
    trunk: SharedLayers | None = None

    def __init__(self, family: F, classes: int, device: str = "cpu", threads: int | None = None) -> None:
        self.family, self.classes, self.device, self.threads = family, classes, device, threads
        self.target: Target = Classes(classes)
        self.passages: Passages | None = None
        self.augmentation = Rows([], np.zeros(0, int))  # extra training rows, never held out

    @property
    def imports(self) -> tuple[str, ...]:
        """The distributions that this member imports: its kind's `needs`, and any that its settings add."""
        return self.needs

    def for_task(self, target: Target, passages: Passages | None = None) -> Self:
        """Set the task's target, and how long posts are split into passages."""
        self.target, self.passages = target, passages
        return self

    @classmethod
    def profile(cls, family: F, texts: Sequence[str]) -> Profile:
        """Fetch and check what the family needs, raising `UserError` if it could not train."""
        return Profile()

    @classmethod
    def download(cls, family: F) -> None:
        """Fetch any pretrained files. This comes before `profile`, and doesn't count against a time limit."""

    @classmethod
    def cost(cls, family: F, work: Workload, profile: Profile, passages: Passages | None) -> Cost:
        """Estimate the family's training and prediction time, by default by timing a sample of the posts."""
        member, models = cls(family, work.target.size).for_task(work.target), family.models(work.folds)
        fitting, answering = work.once(family.kind, lambda: work.timed(member))
        train, others = (float(sizes.sum()) for sizes in work.characters)
        fitted = train * work.rows(models) / len(work.train)
        answered = work.answered(models, train, others)
        return Cost(fitted * fitting + answered * answering * (2 if passages else 1))

    @classmethod
    def smaller_encoders(cls, family: F, others: Sequence[Family], work: Workload) -> list[F]:
        """Return the family on each smaller encoder that one of the others uses, best first."""
        return []

    @classmethod
    def cheaper_forms(cls, family: F, work: Workload) -> Iterator[F]:
        """Yield faster versions of a family that would not finish in time, best first."""
        return iter(())

    @classmethod
    def save_trunk(cls, family: F, folder: Path) -> None:
        """Write a family's frozen layers, without building a member."""
        raise NotImplementedError

    def share(self, splits: Sequence[Sequence[str]], folder: Path, others: Sequence[str] = ()) -> None:
        """Cache the frozen layers' states for these posts in a folder. Only a kind that has such layers can.

        The first split is only fitted on. The `others` are only predicted, and may repeat a split's posts.
        """
        posts = [normalize(texts, self.family.normalize) for texts in splits]
        answered = [post for split in posts[1:] for post in split] + normalize(others, self.family.normalize)
        posts += filter(None, [self._prepared(self.augmentation).texts])
        known = set().union(*posts)
        new = (passage for post in answered for passage in self._split(post) if passage not in known)
        self._share([*posts, list(dict.fromkeys(new))], folder)

    def _share(self, splits: list[list[str]], folder: Path) -> None:
        raise NotImplementedError

    def forget(self, texts: Sequence[str]) -> bool:
        """Drop the terms that these posts don't share, which format 7 kept. Return whether there were any."""
        return self._forget(normalize(texts, self.family.normalize))

    def _forget(self, texts: list[str]) -> bool:
        raise NotImplementedError

    def fit(self, rows: Rows, seeds: Seeds, log: Log = lambda step, metrics: None) -> Ints:
        """Train, and return the positions of the rows that were held out."""
        kept, held = split(len(rows), self.family, seeds.split)
        train = self._prepared(rows.take(kept).extended(self.augmentation, self.target))
        train = train if self.takes_soft_labels else train.as_plain(seeds.order)
        self._fit(train, self._prepared(rows.take(held).by_majority()), seeds, log)
        return held

    def _prepared(self, rows: Rows) -> Rows:
        return replace(rows, texts=normalize(rows.texts, self.family.normalize))

    def adopt(self, folder: Path, rows: int, seeds: Seeds) -> Ints:
        """Load the saved weights of an identical fit in place of training, and return its held-out rows."""
        self._load(folder)
        return split(rows, self.family, seeds.split)[1]

    def predict(self, texts: Sequence[str]) -> Outputs:
        if not texts:
            return Outputs(np.zeros((0, self.classes), np.float32))
        posts = self.split_posts(texts)
        return self.pool(posts, self.read(posts.passages))

    def split_posts(self, texts: Sequence[str]) -> SplitPosts:
        """Prepare posts for `read`, which may then be given their passages a few at a time."""
        posts = normalize(texts, self.family.normalize)
        if not self.passages:
            return SplitPosts(posts, [[at] for at in range(len(posts))], [False] * len(posts))
        return SplitPosts(*self.passages.distinct(posts), list(map(self.passages.is_truncated, posts)))

    def read(self, passages: list[str]) -> Outputs:
        return self._predict(passages)

    def pool(self, posts: SplitPosts, outputs: Outputs) -> Outputs:
        """Return each post's outputs, given those of all the passages."""
        found, features = outputs.probabilities, outputs.features
        if self.passages:
            found = np.array([self.passages.pool(found[rows], self.target) for rows in posts.places])
            if features is not None:
                features = np.array([features[rows].mean(0) for rows in posts.places])
        return Outputs(check_finite(found.astype(np.float32)), features)

    def with_fewer_rows(self, rows: Rows, texts: Sequence[str], seeds: Seeds, models: int) -> Floats | None:
        """Return learning-curve probabilities (texts, shares, classes), from fits on `learning.SHARES`.

        Return None unless that is cheap, even for a member of so many `models`.
        """
        return None

    def overflows(self, passages: list[str]) -> list[bool]:
        """Mark the passages that are too long for the member's window."""
        return self._is_truncated(passages)

    def _is_truncated(self, texts: list[str]) -> list[bool]:
        return [False] * len(texts)

    def _split(self, post: str) -> list[str]:
        return self.passages.split(post) if self.passages else [post]

    def save(self, folder: Path, with_trunk: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._save(folder)
        if self.trunk and with_trunk:
            self.trunk.save(folder / TRUNK)
        header = {"format": FORMAT, "classes": self.classes, "family": self.family.portable()}
        header |= {"several": self.target.multilabel, "passages": self.passages and asdict(self.passages)}
        (folder / HEADER).write_text(json.dumps(header, indent=2))

    @abstractmethod
    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None: ...

    @abstractmethod
    def _predict(self, texts: list[str]) -> Outputs: ...

    @abstractmethod
    def _save(self, folder: Path) -> None: ...

    @abstractmethod
    def _load(self, folder: Path) -> None: ...


def split(rows: int, family: Family, seed: int) -> tuple[Ints, Ints]:
    """Return the rows to train on and to hold out. A bootstrap sample is drawn after the hold-out."""
    rng = np.random.default_rng(seed)
    held, kept = np.split(rng.permutation(rows), [math.ceil(round(rows * family.holdout, 6))])
    if family.bootstrap:
        kept = rng.choice(kept, len(kept))
    return np.sort(kept), np.sort(held)
