"""Members that are a linear map of tf-idf features, which saves as plain arrays."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from safetensors.numpy import load_file, save_file

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.members.base import Family, Member
from study.members.rows import Log, Outputs, Profile, Rows, Seeds
from study.members.sparse.counting import ANALYZERS, Block
from study.text import pairs

FIRST = "first "  # starts the name of an analyzer that reads the first text of a pair
BYTES_PER_CHARACTER = 10  # of saved member, for each character of training text, roughly
MOST_CHARACTERS = 1_000_000  # that are read of a text. No post of a task's splits is longer
LONG = 10_000  # characters. Scikit-learn lists every n-gram of a text, at 250 bytes a character

F = TypeVar("F", bound=Family)


class TfidfMember(Member[F]):
    needs: ClassVar[tuple[str, ...]] = ("scikit-learn", "scipy")
    analyzers: tuple[str, ...] = tuple(ANALYZERS)

    @abstractmethod
    def _solve(self, features: Any, targets: Ints, seed: int) -> tuple[Floats, Floats]:
        """Weights (classes, features) and biases (classes) of the logits, for the classes in `targets`.

        For two classes, one row may stand for the second class's log-odds.
        """

    @classmethod
    def profile(cls, family: F, texts: Sequence[str]) -> Profile:
        if sum(bool(text.rpartition(pairs.JOINT)[2].split()) for text in texts) < 2:
            raise UserError("A tf-idf member needs at least two training posts with words in them.")
        read = texts[: getattr(family, "most_rows", None)]
        return Profile(weight_bytes=BYTES_PER_CHARACTER * sum(map(len, read)))

    def fit(self, rows: Rows, seeds: Seeds, log: Log = lambda step, metrics: None) -> Ints:
        return super().fit(replace(rows, texts=self._starts(rows.texts)), seeds, log)

    def predict(self, texts: Sequence[str]) -> Outputs:
        return super().predict(self._starts(texts))

    def cuts(self, texts: Sequence[str]) -> Flags:
        starts = self._starts(texts)
        return np.logical_or(
            super().cuts(starts), [len(a) < len(b) for a, b in zip(starts, texts, strict=True)]
        )

    def _starts(self, texts: Sequence[str]) -> list[str]:
        most = getattr(self.family, "most_characters", None) or MOST_CHARACTERS
        return [pairs.joined(*(part[:most] for part in pairs.parts(text))) for text in texts]

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        from scipy.sparse import hstack

        has_firsts = sum(bool(first.split()) for first in _column(FIRST, train.texts)) > 1
        names = [*self.analyzers, *(FIRST + name for name in self.analyzers if has_firsts)]
        self.vectorizers = {name: _vectorizer(name) for name in names}
        parts = [each.fit_transform(_column(name, train.texts)) for name, each in self.vectorizers.items()]
        features = hstack(parts, "csr").sorted_indices()
        if self.target.several:
            maps = [self._map(features, column, 2, seeds.order) for column in train.targets.T]
            self.weights, self.biases = (
                np.array([yes - no for no, yes in part]) for part in zip(*maps, strict=True)
            )
        else:
            self.weights, self.biases = self._map(features, train.targets, self.classes, seeds.order)

    def _map(self, features: Any, targets: Ints, classes: int, seed: int) -> tuple[Floats, Floats]:
        seen, weights = np.unique(targets), np.zeros((classes, features.shape[1]), np.float32)
        biases = np.full(classes, -np.inf, np.float32)  # a class never seen is never predicted
        biases[seen] = 0
        if len(seen) > 1:
            found = self._solve(features, targets, seed)
            solved = seen[-len(found[1]) :]
            weights[solved], biases[solved] = found
        return weights, biases

    def _predict(self, texts: list[str]) -> Outputs:
        return Outputs(self.target.probabilities(self._logits(texts) + self.biases))

    def _logits(self, texts: list[str]) -> Floats:
        from scipy.sparse import hstack

        short = [text if len(text) <= LONG else "" for text in texts]
        parts = [each.transform(_column(name, short)) for name, each in self.vectorizers.items()]
        logits = np.asarray(hstack(parts, "csr") @ self.weights.T)
        for at, text in enumerate(texts):
            if len(text) > LONG:
                logits[at] = self._counted(text)
        return logits

    def _vocabularies(self) -> dict[str, tuple[dict[str, int], Floats]]:
        """Each analyzer's terms with their places, and their idfs."""
        return {name: (each.vocabulary_, each.idf_) for name, each in self.vectorizers.items()}

    def _counted(self, text: str) -> Floats:
        logits, start = np.zeros(len(self.weights)), 0
        for name, (places, idfs) in self._vocabularies().items():
            weights = self.weights[:, start : (start := start + len(idfs))]
            logits += Block(name.removeprefix(FIRST), places, idfs, weights).logits(*_column(name, [text]))
        return logits

    def _save(self, folder: Path) -> None:
        terms = {name: list(v.get_feature_names_out()) for name, v in self.vectorizers.items()}
        (folder / "terms.json").write_text(json.dumps(terms))
        idfs = {name: vectorizer.idf_ for name, vectorizer in self.vectorizers.items()}
        save_file({"weights": self.weights, "biases": self.biases, **idfs}, folder / "weights.safetensors")

    def _load(self, folder: Path) -> None:
        arrays = load_file(folder / "weights.safetensors")
        self.weights, self.biases, self.vectorizers = arrays["weights"], arrays["biases"], {}
        for name, terms in json.loads((folder / "terms.json").read_text()).items():
            self.vectorizers[name] = _vectorizer(name, terms)
            self.vectorizers[name].idf_ = arrays[name]


def _column(analyzer: str, texts: list[str]) -> list[str]:
    return [text.rpartition(pairs.JOINT)[0 if analyzer.startswith(FIRST) else 2] for text in texts]


def _vectorizer(analyzer: str, terms: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, vocabulary=terms, **ANALYZERS[analyzer.removeprefix(FIRST)])
