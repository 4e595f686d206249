"""Words, and pretrained vectors for them, for the members that have no tokenizer of their own."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain, compress, count
from pathlib import Path

import numpy as np
import regex

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints
from study.text.identifiers import without_identifiers

WORD = regex.compile(r"[\p{L}\p{M}\p{N}\u200c\u200d]+|[^\s\p{Cc}\p{Cs}]")


def words(text: str) -> list[str]:
    """Split a text into lower-cased runs of any letters and digits, and other visible characters."""
    return list(WORD.findall(text.lower()))


def shared_words(texts: Sequence[str]) -> Counter[str]:
    """Count the uses of the words that are in two posts which are no copies, and in no identifier."""
    from study.text.copies import copy_numbers  # an ONNX model loads without pandas

    posts = [words(without_identifiers(text)) for text in texts]
    uses = Counter(chain.from_iterable(posts))
    numbers = dict(zip(uses, count()))
    terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(posts)), int)
    shared = are_shared(terms, np.fromiter(map(len, posts), int), copy_numbers(texts), len(uses))
    return Counter(dict(compress(uses.items(), shared)))


def are_shared(terms: Ints, lengths: Ints, copies: Ints, size: int) -> Flags:
    """Mark which of `size` terms are in two posts that aren't copies, given the posts' terms end to end."""
    holders, some = copies.astype(np.int32).repeat(lengths), np.zeros(size, np.int32)
    some[terms] = holders
    return np.bincount(terms[holders != some[terms]], minlength=size) > 0


def read_vectors(path: Path, first: int, also: Container[str]) -> dict[str, Floats]:
    """Read the `first` words of a GloVe-format file, which are the commonest, and any others in `also`."""
    vectors: dict[str, Floats] = {}
    width = 0
    for number, fields in _lines(path):
        width = width or len(fields) - 1
        word = " ".join(fields[:-width])  # some of GloVe's own words hold spaces
        if len(vectors) < first or word in also:
            try:
                vector = np.array(fields[-width:], np.float32)
                if not (width and word and np.isfinite(vector).all()) or _ends_in_number(word):
                    raise ValueError
            except ValueError:
                raise UserError(
                    f"{path}, line {number}, is not in GloVe's format: every line is a word and then as many "
                    f"numbers as the first line has ({width}), with spaces between them."
                ) from None
            vectors.setdefault(word, vector)
    if not vectors:
        raise UserError(f"{path} holds no word vectors. Name a GloVe-format file in `vectors`.")
    return vectors


def _ends_in_number(word: str) -> bool:
    return bool(regex.search(r" -?\d+\.\d+(e-?\d+)?$", word))


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                is_size_header = number == 1 and regex.fullmatch(r"\d+ \d+\s*", line)  # as word2vec writes
                if line.strip() and not is_size_header:
                    yield number, line.rstrip().split(" ")
    except (OSError, UnicodeError) as error:
        raise UserError(f"The word vectors in {path} can't be read as UTF-8 text: {error}") from None
