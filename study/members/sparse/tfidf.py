"""Members that are a linear map of tf-idf features, which saves as plain arrays."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from safetensors.numpy import load_file, save_file

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.core.soft_targets import SoftTargets
from study.members.base import Family, Member
from study.members.rows import Log, Outputs, Profile, Rows, Seeds, SplitPosts
from study.members.sparse.counting import ANALYZERS, Block
from study.text import pairs

if TYPE_CHECKING:
    from study.members.sparse.vocabulary import Vocabulary

TERMS, WEIGHTS = "terms.json", "weights.safetensors"
FIRST = "first "  # starts the name of an analyzer that reads the first text of a pair
BYTES_PER_CHARACTER = 10  # of saved member, for each character of training text, roughly
MOST_CHARACTERS = 1_000_000  # that are read of a text. No post of a task's splits is longer
CHARACTERS_AT_ONCE = 100_000  # of texts that are answered together

LinearMap = tuple[Floats, Floats]  # weights (classes, features) and biases (classes)
F = TypeVar("F", bound=Family)


class TfidfMember(Member[F]):
    """A linear model on tf-idf. It predicts with numpy alone, so an ONNX model holds its ordinary files."""

    needs = light_needs = ()
    takes_soft_labels = has_vocabulary = True
    analyzers: tuple[str, ...] = tuple(ANALYZERS)

    @abstractmethod
    def _solve(self, features: Any, targets: Ints, weights: Floats | None, seed: int) -> LinearMap:
        """Fit the logits of the classes in `targets`.

        For two classes, one row may stand for the second class's log-odds. Any `weights` already balance the
        classes, if the family asks for that.
        """

    @classmethod
    def profile(cls, family: F, texts: Sequence[str]) -> Profile:
        if not has_words(texts):
            raise UserError("A tf-idf member needs at least two training posts with words in them.")
        read = texts[: getattr(family, "most_rows", None)]
        most = (getattr(family, "most_megabytes", None) or math.inf) * 1e6
        return Profile(weight_bytes=int(min(BYTES_PER_CHARACTER * sum(map(len, read)), most)))

    def fit(self, rows: Rows, seeds: Seeds, log: Log = lambda step, metrics: None) -> Ints:
        return super().fit(replace(rows, texts=self._truncated(rows.texts)), seeds, log)

    def split_posts(self, texts: Sequence[str]) -> SplitPosts:
        posts = super().split_posts(starts := self._truncated(texts))
        cuts = zip(posts.is_cut, starts, texts, strict=True)
        return posts._replace(is_cut=[is_cut or len(start) < len(text) for is_cut, start, text in cuts])

    def _truncated(self, texts: Sequence[str]) -> list[str]:
        most = getattr(self.family, "most_characters", None) or MOST_CHARACTERS
        return [pairs.joined(*(part[:most] for part in pairs.parts(text))) for text in texts]

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        """Fit on every term, and then drop those of single posts, which costs less than never having them."""
        from scipy.sparse import hstack

        has_firsts = sum(bool(first.split()) for first in _column(FIRST, train.texts)) > 1
        names = [*self.analyzers, *(FIRST + name for name in self.analyzers if has_firsts)]
        found = _vocabularies(names, train.texts, self._most_terms and max(self._most_terms // len(names), 1))
        self.places = {name: _places(each.terms) for name, each in found.items()}
        self.idfs = {name: each.idfs for name, each in found.items()}
        shared = [each.are_shared for each in found.values()]
        features = hstack([each.features for each in found.values()], "csr")
        del found
        self.weights, self.biases = self._regress(features, train.soft_targets, seeds.order)
        self._keep(shared)

    def _forget(self, texts: list[str]) -> bool:
        found, before = _vocabularies(list(self.places), texts), self.weights.shape
        shared = {name: set(compress(each.terms, each.are_shared)) for name, each in found.items()}
        self._keep([np.array([term in shared[name] for term in self.places[name]], bool) for name in shared])
        return self.weights.shape != before

    def _keep(self, marks: list[Flags]) -> None:
        """Drop each analyzer's unmarked terms."""
        for name, own in zip(list(self.places), marks, strict=True):
            self.places[name] = _places(compress(self.places[name], own))
            self.idfs[name] = self.idfs[name][own]
        # A post's answer reads a few terms, with all their classes.
        self.weights = np.asfortranarray(self.weights[:, np.concatenate(marks)])

    @property
    def _most_terms(self) -> int | None:
        return None

    def _regress(self, features: Any, soft_targets: SoftTargets, seed: int) -> LinearMap:
        """Fit the logits of every class or label."""
        features = features.astype(float).sorted_indices()
        if not self.target.multilabel:
            return self._fit_classes(features, soft_targets, self.classes, seed)
        labels = map(soft_targets.of_label, range(self.classes))
        maps = [self._fit_classes(features, label, 2, seed) for label in labels]
        weights, biases = (np.array([yes - no for no, yes in part]) for part in zip(*maps, strict=True))
        return weights, biases

    def _fit_classes(self, features: Any, soft_targets: SoftTargets, classes: int, seed: int) -> LinearMap:
        targets, importance = soft_targets.answers, None
        if not soft_targets.is_plain:
            balanced = getattr(self.family, "class_weights", False)
            rows, targets, importance = soft_targets.by_class(soft_targets.importance(balanced))
            features = features[rows]
        seen, weights = np.unique(targets), np.zeros((classes, features.shape[1]), np.float32)
        biases = np.full(classes, -np.inf, np.float32)  # a class never seen is never predicted
        biases[seen] = 0
        if len(seen) > 1 and features.shape[1]:
            found = self._solve(features, targets, importance, seed)
            solved = seen[-len(found[1]) :]
            weights[solved], biases[solved] = found
        return weights, biases

    def _predict(self, texts: list[str]) -> Outputs:
        batches = np.cumsum([len(text) for text in texts]) // CHARACTERS_AT_ONCE
        bounds = [0, *np.flatnonzero(np.diff(batches)) + 1, len(texts)]
        parts = [self._logits(texts[start:end]) for start, end in pairwise(bounds)]
        logits, unknown = map(np.concatenate, zip(*parts, strict=True))
        return Outputs(self.target.probabilities(logits + self.biases), unknown)

    def _logits(self, texts: list[str]) -> tuple[Floats, Floats]:
        """Return the logits, and the first analyzer's share of unknown terms (posts, 1) for the probe."""
        logits, start, shares = np.zeros((len(texts), len(self.weights))), 0, []
        for name, places in self.places.items():
            weights = self.weights.T[start : start + len(places)]
            block = Block(name.removeprefix(FIRST), places, self.idfs[name], weights)
            own, unknown = block.read(_column(name, texts))
            logits += own
            shares.append(unknown)
            start += len(places)
        return logits, shares[0][:, None]

    def _save(self, folder: Path) -> None:
        (folder / TERMS).write_text(json.dumps({name: list(terms) for name, terms in self.places.items()}))
        arrays = {"weights": np.ascontiguousarray(self.weights), "biases": self.biases, **self.idfs}
        save_file(arrays, folder / WEIGHTS)

    def _load(self, folder: Path) -> None:
        arrays, terms = load_file(folder / WEIGHTS), json.loads((folder / TERMS).read_text())
        self.weights = np.asfortranarray(arrays.pop("weights"))
        self.biases, self.idfs = arrays.pop("biases"), arrays
        self.places = {name: _places(each) for name, each in terms.items()}


def has_words(texts: Sequence[str]) -> bool:
    """Return whether two of the texts have words, which is the least that gives a term."""
    return sum(bool(text.rpartition(pairs.JOINT)[2].split()) for text in texts) > 1


def _vocabularies(analyzers: list[str], texts: list[str], most: int | None = None) -> "dict[str, Vocabulary]":
    """Build each analyzer's vocabulary. Copies are found per side of a pair, so a parent counts once."""
    from study.members.sparse.vocabulary import vocabulary
    from study.text.copies import copy_numbers

    copies = cache(lambda side: copy_numbers(_column(side, texts)))
    found = {}
    for name in analyzers:
        side = FIRST if name.startswith(FIRST) else ""
        found[name] = vocabulary(name.removeprefix(FIRST), _column(name, texts), copies(side), most)
    return found


def _column(analyzer: str, texts: list[str]) -> list[str]:
    return [text.rpartition(pairs.JOINT)[0 if analyzer.startswith(FIRST) else 2] for text in texts]


def _places(terms: Iterable[str]) -> dict[str, int]:
    return {term: place for place, term in enumerate(terms)}
