"""Tf-idf with numpy alone. It keeps no list of a text's n-grams, and reads a repeated word once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count, pairwise, repeat, starmap
from typing import Any

import numpy as np

from study.core.metrics import Floats, Ints

ANALYZERS: dict[str, dict[str, Any]] = {
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2},
    "words": {"token_pattern": r"\S+", "ngram_range": (1, 2)},
}
SPARE_TERMS = 10.0  # that count as known in every text, so that one odd word is not a strange post


@dataclass(frozen=True)
class Block:
    """One analyzer's part of a member."""

    analyzer: str
    places: Mapping[str, int]  # of each term
    idfs: Floats
    weights: Floats  # (terms, classes)

    def read(self, texts: list[str]) -> tuple[Floats, Floats]:
        """Return the logits (texts, classes), and the share of each text's terms that are unknown."""
        low, high = ANALYZERS[self.analyzer]["ngram_range"]
        read = self._word_terms if self.analyzer == "words" else self._character_terms
        found = read([text.lower().split() for text in texts], range(low, high + 1))
        known, totals = [], np.full(len(texts), SPARE_TERMS)
        for owners, places, repeats in found:
            totals += np.bincount(owners, repeats, len(texts))
            known.append(_known(owners, places, repeats))
        owners, places, repeats = map(np.concatenate, zip(*known, strict=True))
        unknown = 1 - (np.bincount(owners, repeats, len(texts)) + SPARE_TERMS) / totals
        cells, which = np.unique(owners * len(self.idfs) + places, return_inverse=True)
        owners, places = np.divmod(cells, len(self.idfs))
        values = (1 + np.log(np.bincount(which, repeats))) * self.idfs[places]
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        bounds = np.searchsorted(owners, np.arange(len(texts) + 1))
        posts = starmap(slice, pairwise(bounds))
        return np.array([np.einsum("t,tc->c", values[at], self.weights[places[at]]) for at in posts]), unknown

    def _word_terms(self, posts: list[list[str]], sizes: range) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Yield, for each n-gram size, each term's post, its column and its count."""
        lengths = np.array([len(post) for post in posts])
        for size in sizes:
            runs = (post[at : at + size] for post in posts for at in range(len(post) - size + 1))
            places = self._found(map(" ".join, runs))
            owners = np.arange(len(posts)).repeat(np.maximum(lengths - size + 1, 0))
            yield owners, places, np.ones_like(places)

    def _character_terms(self, posts: list[list[str]], sizes: range) -> Iterator[tuple[Ints, Ints, Ints]]:
        counts = [Counter(post) for post in posts]
        uses, words = numbered(counts)
        spaced = [f" {word} " for word in words]
        owners = np.arange(len(posts)).repeat([len(post) for post in counts])
        repeats = np.array([times for post in counts for times in post.values()], int)
        lengths = np.fromiter(map(len, spaced), int)
        for size in sizes:
            grams = (word[at : at + size] for word in spaced for at in range(len(word) - size + 1))
            places = self._found(grams)
            in_each_word = np.maximum(lengths - size + 1, 0)
            in_each_use = in_each_word[uses]
            shifts = (in_each_word.cumsum()[uses] - in_each_use.cumsum()).repeat(in_each_use)
            used = places[np.arange(len(shifts)) + shifts]
            yield owners.repeat(in_each_use), used, repeats.repeat(in_each_use)

    def _found(self, terms: Iterable[str]) -> Ints:
        return np.fromiter(map(self.places.get, terms, repeat(-1)), int)


def numbered(posts: Iterable[Iterable[str]]) -> tuple[Ints, list[str]]:
    """Return the number of each word of the posts in turn, and the distinct words."""
    words = list(chain.from_iterable(posts))
    numbers = dict(zip(dict.fromkeys(words), count()))
    return np.fromiter(map(numbers.__getitem__, words), np.int64), list(numbers)


def _known(owners: Ints, places: Ints, repeats: Ints) -> tuple[Ints, Ints, Ints]:
    known = places >= 0
    return owners[known], places[known], repeats[known]
