"""Tokenizing posts as in training, with `tokenizers` alone."""

from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from study.members.transformer.light.stages import Batches
from study.text import pairs


class Tokenized(NamedTuple):
    batches: Batches
    is_truncated: list[bool]


def load_tokenizer(file: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a post that spells out "[SEP]" holds text
    return tokenizer


class CachingTokenizer:
    """A tokenizer that keeps its last result, for the other members that read the same posts."""

    def __init__(self, tokenizer: Tokenizer, unknown: int, segment_end: int | None) -> None:
        self._tokenizer, self._unknown, self._segment_end = tokenizer, unknown, segment_end
        self._last: tuple[tuple[list[str], int], Tokenized] | None = None

    def tokenize(self, texts: list[str], most: int) -> Tokenized:
        if not self._last or self._last[0] != (texts, most):
            posts, is_truncated = zip(*(self._tokens(text, most) for text in texts), strict=True)
            self._last = (texts, most), Tokenized(Batches(list(posts), self._segment_end), list(is_truncated))
        return self._last[1]

    def _tokens(self, text: str, most: int) -> tuple[list[int], bool]:
        first, joint, second = text.partition(pairs.JOINT)
        found = self._tokenizer.encode(first, second if joint else None)
        if len(found) <= most:
            return found.ids or [self._unknown], False
        return pairs.cut(found.ids, found.special_tokens_mask, found.sequence_ids.count(0), most), True
