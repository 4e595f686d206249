"""A fitted system with its members' weights, loaded from one self-contained folder."""

import threading
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.core.targets import LabelSets, Target, target_with
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.novelty import ProbeScores
from study.ensembles.system import System, disagreement
from study.members.base import Member
from study.members.cores import Cores
from study.members.exporter import OnnxModel
from study.members.kinds import described_member, load_bag, load_onnx_member
from study.members.probes import Probes
from study.serving.aggregator import SavedAggregator
from study.serving.bag import Bag, BagOutputs
from study.serving.explaining import explanation
from study.serving.seen import Seen
from study.text import pairs

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 10  # docs/reference/store.md says what each added
MANIFEST, SYSTEM, BASELINE = "ensemble.json", "system.json", "baseline.json"
POSTS_AT_ONCE, CHARACTERS_AT_ONCE = 512, 100_000  # every member's outputs for them are in memory together


class Manifest(BaseModel):
    """A model's table of contents. Beside it lie the system, each `weights/NAME/INDEX`, and any trunks."""

    format: int = 1
    labels: tuple[str, ...]
    members: dict[str, list[int]]  # by family, with those beneath an aggregation
    aggregations: dict[str, tuple[str, ...]]  # the families that each one reads
    folds: int = 1  # a member is the mean of this many models or fewer, which `members` lists in turn
    separator: str | None = None  # if each post has a set of labels: what joins them in `label`
    text_columns: tuple[str, ...] = ("text",)
    columns: dict[str, tuple[str, ...]] = {}  # what the training table called its `text` and its `label`
    positive: str | None = None  # the class that is looked for
    upgraded: tuple[str, ...] = ()  # the families of an earlier format that were changed for this model
    runtime: Literal["native", "onnx"] = "native"

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = cls.model_validate_json((folder / MANIFEST).read_bytes())
        if manifest.format > FORMAT:
            raise UserError("This model was exported by a later release. Upgrade to read it.")
        return manifest

    @property
    def target(self) -> Target:
        return target_with(len(self.labels), self.separator)

    def answer_columns(self, system: System) -> dict[str, str]:
        """Return the model's output columns, with their types as MLflow names them."""
        flags = {"review": system.reviews, "truncated": self.format >= 3, "unfamiliar": system.novelty}
        return {
            "label": "string",
            **{f"p_{label}": "double" for label in self.labels},
            "disagreement": "double",
            **dict.fromkeys(filter(flags.get, flags), "boolean"),
            **({"rule": "string"} if system.rules else {}),
        }


def bag_folder(folder: Path, name: str) -> Path:
    return folder / "weights" / name


def weights_folder(folder: Path, name: str, index: int) -> Path:
    return bag_folder(folder, name) / str(index)


class Prediction(NamedTuple):
    """A model's outputs for some posts. A flag that the model lacks is false."""

    probabilities: Floats
    answers: Ints
    disagreement: Floats
    novelty: Floats
    review: Flags
    truncated: Flags
    unfamiliar: Flags
    reasons: NDArray[np.object_]  # for each post, a tuple with the name of each reason for its review
    rule: NDArray[np.object_]  # the name of the rule that fired, or ""

    @classmethod
    def joined(cls, batches: Iterable["Prediction"]) -> "Prediction":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def take(self, rows: slice) -> "Prediction":
        return Prediction._make(column[rows] for column in self)


class Asked(NamedTuple):
    """Posts, with the passages that are answered beside them."""

    posts: Sequence[str]
    passages: list[str]
    owners: Ints  # the position of each passage's post

    @property
    def texts(self) -> list[str]:
        """All that the members answer. It is one list, so that a text in both parts is read once."""
        return [*self.posts, *self.passages]


class Ensemble:
    def __init__(self, folder: Path | str, device: str = "auto") -> None:
        self.manifest = manifest = Manifest.read(folder := Path(folder))
        self.system = System.from_json((folder / SYSTEM).read_text())
        self.seen = Seen.load(folder)
        self.baseline = (folder / BASELINE).read_text() if (folder / BASELINE).is_file() else None
        self._groups = _groups_by_encoder(folder, manifest)
        self._cores = Cores(len(self._groups.keys() - {None}))
        model = OnnxModel(folder, cores=self._cores)
        self.members = {name: _load_family(name, model, manifest, device) for name in manifest.members}
        self.bags = {name: Bag(members) for name, members in self.members.items()}
        self.aggregators = {
            name: [SavedAggregator(weights_folder(folder, name, at)) for at in self.system.members[name]]
            for name in manifest.aggregations
        }
        self._probes = {
            name: [Probes.load(weights_folder(folder, name, index)) for index in indexes]
            for name, indexes in manifest.members.items()
        }
        self._lock = threading.Lock()  # a tokenizer can't serve two threads at once

    @property
    def needs(self) -> set[str]:
        """The distributions that the members import."""
        is_onnx, firsts = self.manifest.runtime == "onnx", [bag[0] for bag in self.members.values()]
        return set().union(*((first.light_needs or ()) if is_onnx else first.imports for first in firsts))

    def predict(self, texts: Sequence[str]) -> "pd.DataFrame":
        """Return the columns of `answers` as a data frame."""
        return self.table(self.infer(texts))

    def table(self, prediction: Prediction) -> "pd.DataFrame":
        import pandas as pd  # which `answers` does without

        columns = self.columns(prediction)
        names = {name: pd.array(columns[name], str) for name in ("label", "rule") if name in columns}
        return pd.DataFrame(columns | names)

    def answers(self, texts: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Return, by column, each post's label, probabilities, members' disagreement and flags."""
        return self.columns(self.infer(texts))

    def columns(self, prediction: Prediction) -> dict[str, NDArray[Any]]:
        labels, by_class = self.manifest.labels, prediction.probabilities.T
        values = prediction._asdict() | {
            "label": np.array(self.manifest.target.named(prediction.answers, labels), object),
            **{f"p_{label}": column for label, column in zip(labels, by_class, strict=True)},
        }
        return {name: values[name] for name in self.manifest.answer_columns(self.system)}

    def infer(self, texts: Sequence[str]) -> Prediction:
        parts = (self.asked(self._posts(texts[part])) for part in _parts(texts))
        return Prediction.joined(self.decide(asked, self._outputs(asked.texts)) for asked in parts)

    def asked(self, posts: Sequence[str]) -> Asked:
        check = self.system.check
        return Asked(posts, *check.split(posts)) if check else Asked(posts, [], np.zeros(0, int))

    def decide(self, asked: Asked, outputs: Mapping[str, BagOutputs]) -> Prediction:
        """Turn each family's outputs for `asked.texts` into the finished prediction of the posts."""
        system, count, own = self.system, len(asked.posts), slice(len(asked.posts))
        voted, disagreements, scores = self._combine(asked.texts, outputs)
        probabilities, is_sent, rules = system.with_rules(voted, asked.texts)
        answers, is_uncertain = system.decide(probabilities)
        truncated = never = np.zeros(count, bool)
        if outputs and self.manifest.format >= 3:
            truncated = np.any([bag.is_truncated[own] for bag in outputs.values()], 0)
        unfamiliar = scores[own] > (system.novelty.threshold if system.novelty else 0)
        check = system.check
        review, reasons = _review(
            uncertain=never if is_uncertain is None else is_uncertain[own],
            truncated=truncated & system.reviews,
            unfamiliar=unfamiliar & system.reviews,
            passage=check.reviews(answers[own], answers[count:], asked.owners) if check else never,
            rule=is_sent[own],
        )
        found = probabilities[own], answers[own], disagreements[own], scores[own]
        return Prediction(*found, review, truncated, unfamiliar, reasons, rules[own])

    def explain(self, text: str, label: str) -> str:
        """Return the words that drove the post towards this label, or the likeliest of a set of labels."""
        labels, separator = self.manifest.labels, self.manifest.separator
        if separator is None:
            return explanation(lambda texts: self.probabilities(texts)[0], text, labels.index(label))
        if not label:
            return ""
        found = self.probabilities([text])[0][0]
        number = max(map(labels.index, label.split(separator)), key=lambda number: found[number])
        yes_or_no = LabelSets(1).as_choices
        return explanation(lambda texts: yes_or_no(self.probabilities(texts)[0][:, [number]]), text, 1)

    def _posts(self, texts: Sequence[str]) -> Sequence[str]:
        return texts if len(self.manifest.text_columns) > 1 else list(map(pairs.joined, texts))

    def probabilities(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the probabilities (posts, classes), and the members' disagreement on each post."""
        parts = (self._posts(texts[part]) for part in _parts(texts))
        found = [self._combine(posts, self._outputs(posts)) for posts in parts]
        probabilities, disagreements, _ = map(np.concatenate, zip(*found, strict=True))
        return self.system.with_rules(probabilities, self._posts(texts)).probabilities, disagreements

    def _combine(
        self, posts: Sequence[str], outputs: Mapping[str, BagOutputs]
    ) -> tuple[Floats, Floats, Floats]:
        """Return the probabilities, the disagreement and the novelty."""
        if not posts:
            return np.zeros((0, len(self.manifest.labels))), np.zeros(0), np.zeros(0)
        system, probe_scores = self.system, self._probe_scores(outputs)
        by_member = {name: bag.mean(1) for name, bag in self._member_probabilities(outputs).items()}
        return (
            system.with_offsets(system.predict(by_member), posts, probe_scores),
            disagreement(by_member, system.decision),
            system.novelty.scores(probe_scores) if system.novelty else np.zeros(len(posts)),
        )

    def _probe_scores(self, outputs: Mapping[str, BagOutputs]) -> ProbeScores:
        probe_scores = {
            family: [
                probes.read(output.features)
                for probes, output in zip(self._probes[family], bag.members, strict=True)
                if probes and output.features is not None
            ]
            for family, bag in outputs.items()
        }
        return {family: np.mean(each, 0) for family, each in probe_scores.items() if each}

    def model_probabilities(self, texts: Sequence[str]) -> MemberProbabilities:
        """Return each family's probabilities (members, folds, posts, classes)."""
        return self._member_probabilities(self._outputs(self._posts(texts)))

    def _outputs(self, posts: Sequence[str]) -> Mapping[str, BagOutputs]:
        def answered(group: list[str]) -> dict[str, BagOutputs]:
            return {family: self.bags[family].predict(posts) for family in group}

        with self._lock:
            return ChainMap(*self._cores.map(answered, list(self._groups.values()) if posts else []))

    def _member_probabilities(self, outputs: Mapping[str, BagOutputs]) -> MemberProbabilities:
        by_member = {family: [each.probabilities for each in bag.members] for family, bag in outputs.items()}
        for name, families in self.manifest.aggregations.items():
            beneath = zip(*(outputs[family].members for family in families), strict=True)
            by_member[name] = [
                aggregator.predict([np.asarray(output.features) for output in inputs])
                for aggregator, inputs in zip(self.aggregators[name], beneath, strict=True)
            ]
        return {
            name: np.reshape(by_member[name], (len(indexes), -1, *by_member[name][0].shape)).astype(float)
            for name, indexes in self.system.members.items()
        }


def _review(**reasons: Flags) -> tuple[Flags, NDArray[np.object_]]:
    """Return which posts go to a person, and the names of the reasons that hold for each."""
    holds = np.column_stack(list(reasons.values()))
    names = (tuple(compress(reasons, row)) for row in holds.tolist())
    return np.asarray(holds.any(1)), np.fromiter(names, object)


def _groups_by_encoder(folder: Path, manifest: Manifest) -> dict[str | None, list[str]]:
    """Group the families that must run in turn: those on each ONNX encoder, and all the others."""
    groups: dict[str | None, list[str]] = {}
    for name, indexes in manifest.members.items():
        settings = described_member(weights_folder(folder, name, indexes[0])).family.encoder_settings()
        groups.setdefault(settings.get("encoder") if manifest.runtime == "onnx" else None, []).append(name)
    return groups


def _load_family(name: str, model: OnnxModel, manifest: Manifest, device: str) -> list[Member[Any]]:
    indexes = manifest.members[name]
    if manifest.runtime == "native":
        return list(load_bag(bag_folder(model.folder, name), indexes, device))
    return [load_onnx_member(weights_folder(model.folder, name, index), model) for index in indexes]


def _parts(texts: Sequence[str]) -> Iterator[slice]:
    """Cut the texts into parts that fit in memory. With no texts, there is one empty part."""
    if not len(texts):
        yield slice(0)
    start = characters = 0
    for at, text in enumerate(texts):
        characters += len(text)
        if at + 1 == len(texts) or at + 1 - start == POSTS_AT_ONCE or characters >= CHARACTERS_AT_ONCE:
            yield slice(start, at + 1)
            start, characters = at + 1, 0
