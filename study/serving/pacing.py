"""Estimating a request's time on this machine, and scheduling its prediction in short steps.

A long post is hundreds of passages for every member, and `Ensemble.answers` has no place to stop. So members
are made to raise when a step is over. Their results are cached, and the call is made again.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from study.members.base import Member
from study.members.rows import Outputs
from study.serving.ensemble import Ensemble

STEP = 0.25  # seconds
PER_TEXT = 20  # characters that cost as much as starting on a text
CHARACTERS_PER_TOKEN = 4
PART = 30_000  # characters that the ensemble is given at once
MOST_IN_STEP = 200_000  # characters, since those past a member's window still have to be tokenized
FRESH = 30  # seconds for which a measurement stands
WORDS = (
    "I think that you should have told us about the meeting before everyone went home, but thanks anyway. "
    "Nobody really knows what happened yesterday, and it is not a good idea to keep asking!"
)

T = TypeVar("T")
Texts = tuple[str, ...]
Known = dict[tuple[object, Texts], Any]  # what a member's method gave for these texts


class TimedFamily:
    """A family with its measured speed. Its members read the same texts in turn, to share a trunk's pass."""

    def __init__(self, bag: Sequence[Member[Any]]) -> None:
        self.readers = [member._predict for member in bag]
        self._passages, tokens = bag[0].passages, bag[0].family.window
        self._window = tokens * CHARACTERS_PER_TOKEN if tokens else sys.maxsize
        self.read(["Thanks."])  # a first call also prepares the weights
        self._measured, self._when = self._measure(), monotonic()
        self.rate = self._measured  # seconds a character

    def reset(self) -> None:
        """Forget what earlier requests, and the machine's earlier load, did to the rate."""
        if monotonic() - self._when > FRESH:
            self._measured, self._when = self._measure(), monotonic()
        self.rate = self._measured

    def _measure(self) -> float:
        """Time made-up posts, in seconds a character. They differ, as members cache their last input."""
        rng, posts = random.Random(), 1
        while True:
            texts = [" ".join(rng.choices(WORDS.split(), k=20)) for _ in range(posts)]
            started = monotonic()
            self.read(texts)
            if (seconds := monotonic() - started) > STEP / 4 or self.size(texts) > PART / 4:
                return seconds / self.size(texts)
            posts *= 4

    def size(self, texts: Sequence[str]) -> int:
        return sum(min(len(text), self._window) + PER_TEXT for text in texts)

    def size_of_posts(self, posts: Sequence[str]) -> int:
        if not self._passages:
            return self.size(posts)
        return self.size(list({passage for post in posts for passage in self._passages.split(post)}))

    def read(self, texts: Sequence[str]) -> list[Outputs]:
        return [read(list(texts)) for read in self.readers]

    def read_in_steps(self, texts: Texts) -> Iterator[tuple[int, list[Outputs]]]:
        """Yield each step's size and outputs, and update the rate from real posts at the present load."""
        while texts:
            step = next(_groups(texts, self._share_of_step, 1))
            started, texts = monotonic(), texts[len(step) :]
            outputs = self.read(step)
            if texts:  # the last may be too small to tell
                self.rate += ((monotonic() - started) / self.size(step) - self.rate) / 4
            yield self.size(step), outputs

    def _share_of_step(self, text: str) -> float:
        return max(self.size([text]) * self.rate / STEP, len(text) / MOST_IN_STEP)


class _StepOver(Exception):
    """The current attempt has used up its step's time."""


@dataclass
class _Unread(Exception):
    """A family is asked for texts that it has yet to read."""

    family: TimedFamily
    texts: Texts


@dataclass
class _Call:
    """One attempt to predict a part of a request."""

    known: Known
    started: float
    has_advanced: bool = False


Backlog = Counter[TimedFamily]  # the characters that each family has to read


class SteppedEnsemble:
    """An ensemble that predicts in steps, on one thread. It overwrites its members' methods to do so."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.families = ensemble, [TimedFamily(bag) for bag in ensemble.members.values()]
        self._call: _Call | None = None
        for family, bag in zip(self.families, ensemble.members.values(), strict=True):
            for member in bag:
                vars(member).update(
                    predict=partial(self._once, member.predict),
                    is_truncated=partial(self._once, member.is_truncated),
                    _predict=partial(self._read, family, member._predict),
                    _is_truncated=partial(self._is_truncated, member._is_truncated),
                )

    def work(self, posts: Sequence[str]) -> Backlog:
        asked = [*posts, *self.ensemble.passages(posts)[0]]
        return Counter({family: family.size_of_posts(asked) for family in self.families})

    def answers(
        self, part: Texts, left: Backlog, check: Callable[[Backlog], None]
    ) -> Generator[None, None, dict[str, NDArray[Any]]]:
        """Predict a part of a request, yielding after each step. `check` is shown the work that is left."""
        known: Known = {}
        while True:
            try:
                return self._attempt(part, _Call(known, monotonic()))
            except _StepOver:
                yield
                check(left)
            except _Unread as unread:
                yield
                check(left)
                family, steps = unread.family, []
                for size, outputs in family.read_in_steps(unread.texts):
                    steps.append(outputs)
                    left[family] = max(left[family] - size, 0)
                    yield
                    check(left)
                for read, pieces in zip(family.readers, zip(*steps, strict=True), strict=True):
                    known[read, unread.texts] = _joined(pieces)

    def _attempt(self, part: Sequence[str], call: _Call) -> dict[str, NDArray[Any]]:
        self._call = call
        try:
            return self.ensemble.answers(part)
        finally:
            self._call = None

    def _once(self, method: Callable[[list[str]], T], texts: list[str]) -> T:
        if not (call := self._call):
            return method(texts)
        if (key := (method, tuple(texts))) not in call.known:
            if call.has_advanced and monotonic() - call.started > STEP:
                raise _StepOver
            call.known[key], call.has_advanced = method(texts), True
        result: T = call.known[key]
        return result

    def _is_truncated(self, method: Callable[[list[str]], list[bool]], texts: list[str]) -> list[bool]:
        return [flag for step in _groups(texts, len, MOST_IN_STEP) for flag in self._once(method, list(step))]

    def _read(self, family: TimedFamily, read: Callable[[list[str]], Outputs], texts: list[str]) -> Outputs:
        if not self._call:
            return read(texts)
        if (key := (read, tuple(texts))) not in self._call.known:
            raise _Unread(family, key[1])
        outputs: Outputs = self._call.known[key]
        return outputs


def seconds(work: Backlog) -> float:
    return sum(family.rate * size for family, size in work.items())


def size_of(posts: Sequence[str]) -> int:
    return sum(len(post) + PER_TEXT for post in posts)


def parts(posts: Sequence[str]) -> Iterator[Texts]:
    return _groups(posts, lambda post: size_of([post]), PART)


def _groups(texts: Sequence[str], cost: Callable[[str], float], most: float) -> Iterator[Texts]:
    """Split the texts, in order, into groups that each cost at most `most` or hold one text."""
    start, total = 0, 0.0
    for at, text in enumerate(texts):
        if (total := total + cost(text)) > most and at > start:
            yield tuple(texts[start:at])
            start, total = at, cost(text)
    yield tuple(texts[start:])


def _joined(pieces: Sequence[Outputs]) -> Outputs:
    features = [piece.features for piece in pieces if piece.features is not None]
    probabilities = np.concatenate([piece.probabilities for piece in pieces])
    return Outputs(probabilities, np.concatenate(features) if features else None)
