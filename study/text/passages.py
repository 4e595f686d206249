"""Reading a long post in overlapping passages, and pooling their answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import NormalDist

import numpy as np
import regex

from study.core.metrics import Floats, Ints
from study.core.targets import Classes, LabelSets, Target
from study.text import normalize, pairs

_HAN = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = regex.compile(rf"[{_HAN}]|[^\s{_HAN}]{{1,20}}")  # in a script without spaces, a short piece
OVERLAP = 16  # words, or half of a short passage
SHARPNESS = 2  # the power of the mean of odds. At 1, bland padding soon drowns an insult
CHANCE = 0.2  # that the highest of a post's harmless passages strays further than is allowed for
FEWEST_TO_COMPARE = 8  # passages
TINY = 1e-7


@dataclass(frozen=True)
class Passages:
    """All lengths are in words. Of a pair, the second text is split, and each passage keeps the first."""

    longest: int  # of a post that is read whole
    size: int
    most: int  # that are read of a post
    harmless: int | None = None  # the class that one bad passage can take from a post
    by_odds: bool = False  # or else by `_strongest`, as the members of formats 3 and 4 pool

    def split(self, post: str) -> list[str]:
        *context, text = pairs.parts(post)
        if len(text) <= self.longest or len(spans := _spans(text, self.most)) <= self.longest:
            return [post]
        last = len(spans) - self.size
        starts = [*range(0, last, self.stride), last]
        return [pairs.joined(*context, text[spans[at][0] : spans[at + self.size - 1][1]]) for at in starts]

    @property
    def stride(self) -> int:
        return self.size - min(self.size // 2, OVERLAP)

    def count(self, words: int) -> int:
        """How many passages a long post of this length has."""
        return -(-(words - self.size) // self.stride) + 1

    def cuts(self, post: str) -> bool:
        return len(post) > self.most and len(_spans(pairs.parts(post)[-1], self.most + 1)) > self.most

    def answer(
        self, posts: Sequence[str], target: Target, read: Callable[[list[str]], tuple[Floats, Floats | None]]
    ) -> tuple[Floats, Floats | None]:
        """Each post's probabilities and any features, from what `read` gives for each passage."""
        passages = list(map(self.split, posts))
        probabilities, features = read([passage for post in passages for passage in post])
        if len(probabilities) == len(posts):
            return probabilities, features
        ends = np.cumsum([len(post) for post in passages])[:-1]
        pooled = np.array([self._pooled(part, target) for part in np.split(probabilities, ends)])
        return pooled, None if features is None else np.array([f.mean(0) for f in np.split(features, ends)])

    def _pooled(self, answers: Floats, target: Target) -> Floats:
        """The worst passages lead, for a label or for a class other than the harmless one."""
        if len(answers) == 1 or (self.harmless is None and not target.several):
            return np.asarray(answers.mean(0))
        if self.by_odds:
            powers = np.exp(SHARPNESS * log_odds(answers, self.harmless))
            return from_log_odds(np.log(powers.mean(0)) / SHARPNESS, self.harmless)
        if target.several:
            return _strongest(answers)
        others = np.where(np.arange(target.size) == self.harmless, 0, answers + TINY)
        totals = others.sum(1)
        pooled = others[totals.argmax()] / totals.max() * _strongest(totals)
        pooled[self.harmless] = 1 - pooled.sum()
        return np.asarray(pooled)


def log_odds(probabilities: Floats, harmless: int | None) -> Floats:
    """Of each class against the harmless one, or without one, of each label against its absence."""
    found = probabilities.astype(float)
    against = 1 - found if harmless is None else found[..., [harmless]]
    return np.asarray(np.log(found.clip(TINY) / against.clip(TINY)))


def from_log_odds(odds: Floats, harmless: int | None) -> Floats:
    size = odds.shape[-1]
    if harmless is None:
        return LabelSets(size).probabilities(odds)
    return Classes(size).probabilities(np.where(np.arange(size) == harmless, 0, odds))


def _strongest(probabilities: Floats) -> Floats:
    """The highest of the passages' probabilities, less what chance would give the highest of so many.

    A classifier that is wrong on one short post in ten would otherwise flag every long one. The post's other
    passages show how far a harmless one strays. If they all stay well under a half, nothing is taken off.
    """
    if len(probabilities) < FEWEST_TO_COMPARE:
        return np.asarray(probabilities.max(0))
    clipped = np.clip(probabilities.astype(float), TINY, 1 - TINY)
    odds = np.log(clipped / (1 - clipped))
    low, middle, high = np.quantile(odds, [NormalDist().cdf(-1), 0.5, 0.75], axis=0)
    by_chance = np.minimum(middle, 0) + (middle - low) * NormalDist().inv_cdf((1 - CHANCE) ** (1 / len(odds)))
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds.max(0) - np.maximum(by_chance, 0), high))))


def count_words(post: str) -> int:
    return sum(1 for _ in WORD.finditer(post))


def lengths_of(posts: Sequence[str], steps: Sequence[str], most: int) -> Ints:
    """In words, as a member with these text steps counts them when it splits a post."""
    texts = normalize((pairs.parts(post)[-1] for post in posts), steps)
    return np.array([len(_spans(text, most)) for text in texts], int)


def _spans(text: str, most: int) -> list[tuple[int, int]]:
    return [word.span() for word in islice(WORD.finditer(text), most)]
