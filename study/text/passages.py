"""Splitting a long post into passages, and averaging their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from study.core.metrics import Floats
from study.core.targets import Target
from study.text import pairs
from study.text.filler import without_filler
from study.text.sentences import Sentences
from study.text.words import count_words, word_spans

OVERLAP = 16  # words, or half of a short passage


@dataclass(frozen=True)
class Passages:
    """Overlapping windows, with lengths in words. A pair's passages each keep the whole of its first text."""

    longest: int  # the longest post that is read whole
    size: int
    most: int  # the most words of a post that are read
    harmless: int | None = None  # the class that a post loses if one passage is harmful
    rule: str = "windows"

    def split(self, post: str) -> list[str]:
        *context, text = pairs.parts(post)
        return [pairs.joined(*context, passage) for passage in self._cut(text)]

    def _cut(self, text: str) -> list[str]:
        if len(text) <= self.longest or len(spans := word_spans(text, self.most)) <= self.longest:
            return [text]
        last = len(spans) - self.size
        starts = [*range(0, last, self.stride), last]
        return [text[spans[at][0] : spans[at + self.size - 1][1]] for at in starts]

    @property
    def stride(self) -> int:
        return self.size - min(self.size // 2, OVERLAP)

    def is_truncated(self, post: str) -> bool:
        return len(post) > self.most and len(word_spans(pairs.parts(post)[-1], self.most + 1)) > self.most

    def distinct(self, posts: Sequence[str]) -> tuple[list[str], list[list[int]]]:
        """Return the posts' distinct passages, and the positions of each post's among them."""
        numbers: dict[str, int] = {}
        places = [[numbers.setdefault(each, len(numbers)) for each in self.split(post)] for post in posts]
        return list(numbers), places

    def pool(self, answers: Floats, target: Target) -> Floats:
        """Return a post's probabilities, given its passages'."""
        return np.asarray(answers.mean(0))


@dataclass(frozen=True)
class SentencePassages(Passages):
    """The distinct sentences of a post without its filler, so that repeats and marks change no answer."""

    rule: str = "sentences"
    shortest: int = 1  # of a passage

    def _cut(self, text: str) -> list[str]:
        text = without_filler(text, self.most)
        if len(text) <= self.longest or count_words(text) <= self.longest:
            return [text]
        return Sentences(text).passages(self.shortest, self.size, self.longest)


RULES = {kind.rule: kind for kind in (Passages, SentencePassages)}
