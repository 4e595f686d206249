"""A fitted system with its members' weights, loaded from one self-contained folder."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from study.core.errors import UserError
from study.core.host import host_unchanged
from study.core.metrics import Flags, Floats
from study.core.targets import LabelSets, Target, target_with
from study.ensembles.system import System, disagreement
from study.members.kinds import load_bag
from study.serving.explaining import explanation
from study.serving.seen import Seen
from study.text import pairs

FORMAT = 3  # 2 added `folds`; 3 adds several labels, pairs, passages and the column `truncated`
MANIFEST, SYSTEM = "ensemble.json", "system.json"
POSTS_AT_ONCE = 512  # every member's outputs for them are in memory together


class Manifest(BaseModel):
    """Beside it lie the system, each member's and aggregator's `weights/NAME/INDEX`, and any trunks."""

    format: int = 1
    labels: tuple[str, ...]
    members: dict[str, list[int]]  # by family, with those beneath an aggregation
    aggregations: dict[str, tuple[str, ...]]  # the families that each one reads
    folds: int = 1  # each member is the mean of this many models, which `members` lists in turn
    separator: str | None = None  # if each post has a set of labels: what joins them in `label`
    text_columns: tuple[str, ...] = ("text",)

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
        return output_columns(self.labels, system) | ({"truncated": "boolean"} if self.format >= 3 else {})


def bag_folder(folder: Path, name: str) -> Path:
    return folder / "weights" / name


def weights_folder(folder: Path, name: str, index: int) -> Path:
    return bag_folder(folder, name) / str(index)


def output_columns(labels: Sequence[str], system: System) -> dict[str, str]:
    """The answer's columns, with their types as MLflow names them."""
    review = {} if system.decision.review_below is None else {"review": "boolean"}
    return {
        "label": "string",
        **{f"p_{label}": "double" for label in labels},
        "disagreement": "double",
        **review,
    }


class Ensemble:
    @host_unchanged()  # building a network draws on torch's random state
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.manifest = manifest = Manifest.read(folder)
        self.system = System.from_json((folder / SYSTEM).read_text())
        self.seen = Seen.load(folder)
        self.members = {
            family: list(load_bag(bag_folder(folder, family), indexes, device))
            for family, indexes in manifest.members.items()
        }
        self.aggregators = {}
        for name in manifest.aggregations:
            from study.ensembles.aggregation import Aggregator  # a system without one may need no torch

            indexes = self.system.members[name]
            self.aggregators[name] = [
                Aggregator.load(weights_folder(folder, name, index)) for index in indexes
            ]
        self._lock = threading.Lock()  # a tokenizer can't serve two threads at once

    def predict(self, texts: Sequence[str]) -> pd.DataFrame:
        """Each post's label, its probabilities, the members' disagreement, and the model's flags."""
        probabilities, disagreements = self.probabilities(texts)
        answers, review = self.system.decide(probabilities)
        labels, columns = self.manifest.labels, self.manifest.answer_columns(self.system)
        cuts = self.cuts(texts) if "truncated" in columns else False
        values = {
            "label": pd.array(self.manifest.target.named(answers, labels), str),
            **{f"p_{label}": column for label, column in zip(labels, probabilities.T, strict=True)},
            "disagreement": disagreements,
            "review": None if review is None else review | cuts,
            "truncated": cuts,
        }
        return pd.DataFrame({name: values[name] for name in columns})

    def cuts(self, texts: Sequence[str]) -> Flags:
        """For each post, whether any member leaves some of it unread. A family's members read alike."""
        with self._lock:
            return np.asarray(np.any([bag[0].cuts(self._posts(texts)) for bag in self.members.values()], 0))

    def explain(self, text: str, label: str) -> str:
        """The words that drove the post towards this label, or towards the likeliest of several."""
        labels, separator = self.manifest.labels, self.manifest.separator
        if separator is None:
            return explanation(lambda texts: self.probabilities(texts)[0], text, labels.index(label))
        if not label:
            return ""
        found = self.probabilities([text])[0][0]
        number = max(map(labels.index, label.split(separator)), key=lambda number: found[number])
        return explanation(
            lambda texts: LabelSets(1).as_choices(self.probabilities(texts)[0][:, [number]]), text, 1
        )

    def _posts(self, texts: Sequence[str]) -> Sequence[str]:
        return texts if len(self.manifest.text_columns) > 1 else list(map(pairs.joined, texts))

    def probabilities(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """As (posts, classes), and the disagreement on each post."""
        probabilities, disagreements = np.empty((len(texts), len(self.manifest.labels))), np.empty(len(texts))
        for start in range(0, len(texts), POSTS_AT_ONCE):
            part = slice(start, start + POSTS_AT_ONCE)
            with self._lock:
                votes = self._votes(self._posts(texts[part]))
            probabilities[part], disagreements[part] = (
                self.system.predict(votes),
                disagreement(votes, self.system.decision),
            )
        return probabilities, disagreements

    def _votes(self, texts: Sequence[str]) -> dict[str, Floats]:
        outputs = {family: [member.predict(texts) for member in bag] for family, bag in self.members.items()}
        votes = {family: [output.probabilities for output in bag] for family, bag in outputs.items()}
        for name, families in self.manifest.aggregations.items():
            beneath = zip(*(outputs[family] for family in families), strict=True)
            votes[name] = [
                aggregator.predict([np.asarray(output.features) for output in inputs])
                for aggregator, inputs in zip(self.aggregators[name], beneath, strict=True)
            ]
        shape = (-1, self.manifest.folds, len(texts), len(self.manifest.labels))
        return {name: np.reshape(votes[name], shape).mean(1, dtype=float) for name in self.system.members}
