"""Cutting a text into passages at its sentences."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import regex

from study.text.words import word_spans

RUN_ON = 1.5  # times a passage's size, beyond which a sentence is read in overlapping windows
_END = regex.compile(r"""[.!?…।؟]["'”’)\]]?(?=\s)|[\n。！？；]""")


class Sentences:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, word_spans(text, len(text))
        starts = [start for start, _ in self.words]
        ends = (bisect_left(starts, end.end()) for end in _END.finditer(text))
        self.bounds = sorted({0, *ends, len(starts)})  # in words

    def passages(self, shortest: int, size: int, longest: float = math.inf) -> list[str]:
        """Return the distinct sentences. A short one takes some neighbouring words, and a run-on is cut."""
        spans = self.spans(shortest, size, longest)
        return list(dict.fromkeys(self.text[start:end] for start, end in spans))

    def spans(self, shortest: int, size: int, longest: float = math.inf) -> list[tuple[int, int]]:
        """Return where each passage starts and ends, in characters."""
        longest = min(longest, RUN_ON * size)
        sentences = pairwise(self.bounds)
        windows = (window for each in sentences for window in self._windows(*each, shortest, size, longest))
        return list(dict.fromkeys(self._span(*window) for window in windows))

    def trimmed(self, shortest: int) -> list[str]:
        """Return the text without its last sentence and without its first, where that leaves several."""
        if len(self.bounds) <= 3:
            return []
        spans = (0, self.bounds[-2]), (self.bounds[1], self.bounds[-1])
        return [self.text[slice(*self._span(start, end))] for start, end in spans if end - start >= shortest]

    def _windows(
        self, start: int, end: int, shortest: int, size: int, longest: float
    ) -> Iterator[tuple[int, int]]:
        if end - start > longest:
            yield from ((at, at + size) for at in [*range(start, end - size, -(-size // 2)), end - size])
        else:
            end = min(max(end, start + shortest), len(self.words))
            yield max(min(start, end - shortest), 0), end

    def _span(self, start: int, end: int) -> tuple[int, int]:
        return self.words[start][0], self.words[end - 1][1]
