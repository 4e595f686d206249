"""Finding the training posts' terms, and their tf-idf, as scikit-learn would but many times faster.

N-grams are numbered with array arithmetic, and only those that are kept ever become strings. A word's
characters are read once, however many posts have it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from study.core.metrics import Flags, Floats, Ints
from study.members.sparse.counting import ANALYZERS, numbered
from study.members.words import are_shared
from study.text.identifiers import without_identifiers


class Vocabulary(NamedTuple):
    terms: list[str]  # in alphabetical order
    idfs: Floats
    features: Any  # (posts, terms), sparse and in float32
    are_shared: Flags  # by two posts that are no copies of each other


class Grams(NamedTuple):
    counts: Any  # (texts, grams), sparse
    spelt: Callable[[Ints], list[str]]  # some of those grams


def vocabulary(analyzer: str, texts: Sequence[str], copies: Ints, most: int | None = None) -> Vocabulary:
    """Find the `most` terms that the most posts have. None is part of an identifier."""
    settings = ANALYZERS[analyzer]
    read = _word_grams if analyzer == "words" else _character_grams
    low, high = settings["ngram_range"]
    counts, spelt = read([without_identifiers(text).lower().split() for text in texts], low, high)
    posts = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.argsort(-posts, kind="stable")[: (posts >= settings.get("min_df", 1)).sum()][:most]
    terms = spelt(kept)
    order = sorted(range(len(terms)), key=terms.__getitem__)
    kept = kept[order]
    features = counts[:, kept]
    del counts
    idfs = np.log((len(texts) + 1) / (posts[kept] + 1)) + 1
    np.log(features.data, out=features.data)
    features.data += 1
    features.data *= idfs.astype(np.float32)[features.indices]
    features.data /= np.sqrt(features.power(2).sum(1)).repeat(np.diff(features.indptr))
    shared = are_shared(features.indices, np.diff(features.indptr), copies, len(terms))
    return Vocabulary([terms[at] for at in order], idfs, features, shared)


def _word_grams(posts: list[list[str]], low: int, high: int) -> Grams:
    (numbers, words), lengths = numbered(posts), np.fromiter(map(len, posts), int)
    in_turn = np.array(words, object)[numbers].tolist()
    return _grams(numbers, lengths, low, high, lambda start, end: " ".join(in_turn[start:end]))


def _character_grams(posts: list[list[str]], low: int, high: int) -> Grams:
    (numbers, words), lengths = numbered(posts), np.fromiter(map(len, posts), int)
    spaced = "".join(f" {word} " for word in words)
    points = np.frombuffer(spaced.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)
    sizes = np.fromiter(map(len, words), int) + 2
    in_words, spelt = _grams(points, sizes, low, high, lambda start, end: spaced[start:end])
    return Grams(_counts(numbers, lengths, len(words)) @ in_words, spelt)


def _grams(symbols: Ints, lengths: Ints, low: int, high: int, spell: Callable[[int, int], str]) -> Grams:
    """Count the n-grams of `low` to `high` symbols in texts of these lengths, which lie end to end."""
    starts, numbers, base = np.arange(len(symbols)), np.zeros_like(symbols), int(symbols.max(initial=0)) + 1
    ends, parts, spans = lengths.cumsum().repeat(lengths), [], []
    for size in range(1, high + 1):
        fits = starts + size <= ends
        starts, ends = starts[fits], ends[fits]
        numbers, distinct = pd.factorize(numbers[fits] * base + symbols[starts + size - 1])
        if size >= low:
            parts.append(_counts(numbers, np.maximum(lengths - size + 1, 0), len(distinct)))
            examples = np.empty(len(distinct), int)
            examples[numbers] = starts
            spans.append(np.column_stack([examples, examples + size]))
    places = np.concatenate(spans)
    return Grams(hstack(parts, "csr"), lambda grams: list(map(spell, *places[grams].T.tolist())))


def _counts(numbers: Ints, lengths: Ints, width: int) -> Any:
    """Build a sparse count matrix (texts, width) from the texts' term numbers, which lie end to end."""
    bounds = np.r_[0, lengths.cumsum()].astype(np.int32)
    ones = np.ones(len(numbers), np.float32)
    counts = csr_array((ones, numbers.astype(np.int32), bounds), (len(lengths), width))
    counts.sum_duplicates()
    return counts
