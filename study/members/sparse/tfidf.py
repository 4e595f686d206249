"""Members that are a linear map of tf-idf features, which saves as plain arrays."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from safetensors.numpy import load_file, save_file

from study.core.errors import UserError
from study.core.metrics import Floats, Ints
from study.members.base import Family, Member
from study.members.rows import Log, Outputs, Profile, Rows, Seeds
from study.text.pairs import JOINT

ANALYZERS: dict[str, dict[str, Any]] = {
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2},
    "words": {"token_pattern": r"\S+", "ngram_range": (1, 2)},
}
FIRST = "first "  # starts the name of an analyzer that reads the first text of a pair
BYTES_PER_CHARACTER = 10  # of saved member, for each character of training text, roughly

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
        if sum(bool(text.rpartition(JOINT)[2].split()) for text in texts) < 2:
            raise UserError("A tf-idf member needs at least two training posts with words in them.")
        read = texts[: getattr(family, "most_rows", None)]
        return Profile(weight_bytes=BYTES_PER_CHARACTER * sum(map(len, read)))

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

    def _features(self, texts: list[str]) -> Any:
        from scipy.sparse import hstack

        return hstack(
            [each.transform(_column(name, texts)) for name, each in self.vectorizers.items()], "csr"
        )

    def _predict(self, texts: list[str]) -> Outputs:
        return Outputs(self.target.probabilities(self._features(texts) @ self.weights.T + self.biases))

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
    return [text.rpartition(JOINT)[0 if analyzer.startswith(FIRST) else 2] for text in texts]


def _vectorizer(analyzer: str, terms: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, vocabulary=terms, **ANALYZERS[analyzer.removeprefix(FIRST)])
