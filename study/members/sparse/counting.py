"""Tf-idf with numpy alone. It keeps no list of a text's n-grams, and reads a repeated word once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from study.core.metrics import Floats, Ints

ANALYZERS: dict[str, dict[str, Any]] = {
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2},
    "words": {"token_pattern": r"\S+", "ngram_range": (1, 2)},
}


@dataclass(frozen=True)
class Block:
    """One analyzer's part of a member."""

    analyzer: str
    places: Mapping[str, int]  # of each term
    idfs: Floats
    weights: Floats  # (classes, terms)

    def logits(self, text: str) -> Floats:
        low, high = ANALYZERS[self.analyzer]["ngram_range"]
        read = self._word_terms if self.analyzer == "words" else self._character_terms
        found = read(text.lower().split(), range(low, high + 1))
        places, repeats = map(np.concatenate, zip(*found, strict=True))
        known, which = np.unique(places[places >= 0], return_inverse=True)
        values = (1 + np.log(np.bincount(which, repeats[places >= 0]))) * self.idfs[known]
        return np.asarray((self.weights[:, known] * values).sum(1) / (np.sqrt((values**2).sum()) or 1))

    def _word_terms(self, words: list[str], sizes: range) -> Iterator[tuple[Ints, Ints]]:
        """For each size, the terms' places, and how many times each one counts."""
        for size in sizes:
            places = self._found(map(" ".join, zip(*(words[at:] for at in range(size)), strict=False)))
            yield places, np.ones_like(places)

    def _character_terms(self, words: list[str], sizes: range) -> Iterator[tuple[Ints, Ints]]:
        counts = Counter(words)
        spaced = [f" {word} " for word in counts]
        lengths, repeats = np.fromiter(map(len, spaced), int), np.fromiter(counts.values(), int)
        for size in sizes:
            terms = (word[at : at + size] for word in spaced for at in range(len(word) - size + 1))
            yield self._found(terms), repeats.repeat(np.maximum(lengths - size + 1, 0))

    def _found(self, terms: Iterable[str]) -> Ints:
        return np.fromiter(map(self.places.get, terms, repeat(-1)), int)
