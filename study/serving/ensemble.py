"""A fitted system with its members' weights, loaded from one self-contained folder."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from study.core.errors import UserError
from study.core.host import host_unchanged
from study.core.metrics import Floats
from study.ensembles.system import System, disagreement
from study.members.kinds import load_bag
from study.serving.explaining import explanation
from study.serving.seen import Seen

FORMAT = 2  # which adds `folds`; a model without them is still written as format 1
MANIFEST, SYSTEM = "ensemble.json", "system.json"
POSTS_AT_ONCE = 512  # every member's outputs for them are in memory together


class Manifest(BaseModel):
    """Beside it lie the system, each member's and aggregator's `weights/NAME/INDEX`, and any trunks."""

    format: int = 1
    labels: tuple[str, ...]
    members: dict[str, list[int]]  # by family, with those beneath an aggregation
    aggregations: dict[str, tuple[str, ...]]  # the families that each one reads
    folds: int = 1  # each member is the mean of this many models, which `members` lists in turn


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
        self.manifest = manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        if manifest.format > FORMAT:
            raise UserError("This model was exported by a later release. Upgrade to read it.")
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
        """Each post's label, its classes' probabilities, the members' disagreement and any review flag."""
        probabilities, disagreements = self.probabilities(texts)
        numbers, review = self.system.decide(probabilities)
        labels = self.manifest.labels
        values = [
            pd.array([labels[number] for number in numbers], str),
            *probabilities.T,
            disagreements,
            review,
        ]
        return pd.DataFrame(dict(zip(output_columns(labels, self.system), values, strict=False)))

    def explain(self, text: str, label: str) -> str:
        """The words that drove the post towards this label."""
        number = self.manifest.labels.index(label)
        return explanation(lambda texts: self.probabilities(texts)[0], text, number)

    def probabilities(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """As (posts, classes), and the disagreement on each post."""
        probabilities, disagreements = np.empty((len(texts), len(self.manifest.labels))), np.empty(len(texts))
        for start in range(0, len(texts), POSTS_AT_ONCE):
            part = slice(start, start + POSTS_AT_ONCE)
            with self._lock:
                votes = self._votes(texts[part])
            probabilities[part], disagreements[part] = self.system.predict(votes), disagreement(votes)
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
