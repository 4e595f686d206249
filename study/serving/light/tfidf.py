"""The tf-idf kinds' answers from their own files, without scikit-learn or scipy."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from study.core.metrics import Floats, Ints
from study.members.rows import Outputs
from study.members.sparse.linear import Linear
from study.members.sparse.naive_bayes import NaiveBayes
from study.members.sparse.svc import Svc
from study.members.sparse.tfidf import ANALYZERS, FIRST, TfidfMember, _column


class Counting(TfidfMember[Any]):
    needs = ()

    def _load(self, folder: Path) -> None:
        arrays, start = load_file(folder / "weights.safetensors"), 0
        self.biases, self._blocks = arrays["biases"], {}
        for name, terms in json.loads((folder / "terms.json").read_text()).items():
            weights = arrays["weights"][:, start : (start := start + len(terms))]
            self._blocks[name] = dict(zip(terms, range(len(terms)), strict=True)), arrays[name], weights

    def _predict(self, texts: list[str]) -> Outputs:
        logits = np.array(
            [[self._logits(name, text) for text in _column(name, texts)] for name in self._blocks]
        )
        return Outputs(self.target.probabilities(logits.sum(0) + self.biases))

    def _logits(self, analyzer: str, text: str) -> Floats:
        numbers, idfs, weights = self._blocks[analyzer]
        terms, counts = _counted(analyzer.removeprefix(FIRST), text)
        places = np.fromiter(map(numbers.get, terms, repeat(-1)), int, len(terms))
        known = places[places >= 0]
        values = (1 + np.log(counts[places >= 0])) * idfs[known]
        return np.asarray((weights[:, known] * values).sum(1) / (np.sqrt((values**2).sum()) or 1))


class LightLinear(Counting, Linear): ...


class LightNaiveBayes(Counting, NaiveBayes): ...


class LightSvc(Counting, Svc): ...


@lru_cache(4)  # so that a single post is counted once for all folds
def _counted(analyzer: str, text: str) -> tuple[list[str], Ints]:
    counts = Counter(_terms(analyzer, text.lower().split()))
    return list(counts), np.fromiter(counts.values(), int, len(counts))


def _terms(analyzer: str, words: list[str]) -> Iterator[str]:
    low, high = ANALYZERS[analyzer]["ngram_range"]
    spaced = [f" {word} " for word in words]
    for size in range(low, high + 1):
        if analyzer == "words":
            yield from (" ".join(words[at : at + size]) for at in range(len(words) - size + 1))
        else:
            yield from (word[at : at + size] for word in spaced for at in range(len(word) - size + 1))
