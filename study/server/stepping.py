"""Estimating a request's time on this machine, and predicting a long one in short steps."""

import random
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from time import monotonic
from typing import TypeVar

from study.core.errors import UserError
from study.members.kinds import uses_torch
from study.server.errors import BusyError
from study.serving.bag import Bag, BagOutputs
from study.serving.ensemble import Ensemble, Prediction

STEP = 0.1  # seconds
SHARE = 0.5  # of the time-out, that one request's own work may be expected to take
PER_TEXT = 20  # characters that cost as much as starting on a text
CHARACTERS_PER_TOKEN = 4
PART = 30_000  # characters of posts that are split into passages at once
MOST_IN_STEP = 100_000  # characters, since those past a member's window still have to be tokenized
FRESH = 30  # seconds for which a measurement stands
WORDS = (
    "I think that you should have told us about the meeting before everyone went home, but thanks anyway. "
    "Nobody really knows what happened yesterday, and it is not a good idea to keep asking!"
)

T = TypeVar("T")
Steps = Generator[None, None, T]  # work that yields after each step, and returns its result


class TimedBag:
    """A bag with its measured speed."""

    def __init__(self, bag: Bag) -> None:
        self.bag, tokens = bag, bag.members[0].family.window
        self._window = tokens * CHARACTERS_PER_TOKEN if tokens else sys.maxsize
        bag.read(["Thanks."])  # a first call also prepares the weights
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
            self.bag.read(texts)
            if (seconds := monotonic() - started) > STEP / 2 or self.size(texts) > PART / 4:
                return seconds / self.size(texts)
            posts *= 4

    def size(self, passages: Sequence[str]) -> int:
        return sum(min(len(passage), self._window) + PER_TEXT for passage in passages)

    def read_in_steps(self, passages: list[str]) -> Iterator[tuple[int, BagOutputs]]:
        """Yield each step's size and outputs, and update the rate from real posts at the present load."""
        while passages:
            step = next(groups(passages, self._share_of_step, 1))
            started, passages = monotonic(), passages[len(step) :]
            outputs = self.bag.read(step)
            if passages:  # the last may be too small to tell
                self.rate += ((monotonic() - started) / self.size(step) - self.rate) / 4
            yield self.size(step), outputs

    def _share_of_step(self, passage: str) -> float:
        return max(self.size([passage]) * self.rate / STEP, len(passage) / MOST_IN_STEP)


Work = Counter[TimedBag]  # the characters that each bag has to read


class Predictor:
    """An ensemble that answers requests within a time-out. Only one thread may use it."""

    def __init__(self, ensemble: Ensemble, timeout: float) -> None:
        self.ensemble, self.timeout = ensemble, timeout
        self._bags = {name: TimedBag(bag) for name, bag in ensemble.bags.items()}
        families = (members[0].family for members in ensemble.members.values())
        # On torch a post's rounding, which is coarse in 16 or 8 bits, can follow its batch's shape.
        self.can_batch = ensemble.manifest.runtime == "onnx" or not uses_torch(families)

    def together(self, requests: Sequence[Sequence[str]]) -> list[Prediction]:
        """Answer short requests in one batch."""
        whole, start = self.ensemble.infer([post for posts in requests for post in posts]), 0
        return [whole.take(slice(start, start := start + len(posts))) for posts in requests]

    def in_steps(self, posts: Sequence[str], deadline: float) -> Steps[Prediction]:
        """Answer a long request, and give up once it can no longer end by the deadline."""
        parts, found = list(groups(posts, lambda post: size_of([post]), PART)), []
        left = yield from self._work(parts)
        for part in parts:
            asked, outputs = self.ensemble.asked(part), {}
            for name, timed in self._bags.items():
                yield
                split, pieces = timed.bag.split(asked.texts), []
                yield
                self._check(left, deadline)
                for size, piece in timed.read_in_steps(split.passages):
                    pieces.append(piece)
                    left[timed] -= size
                    yield
                    self._check(left, deadline)
                outputs[name] = timed.bag.pool(split, pieces)
            found.append(self.ensemble.decide(asked, outputs))
            yield
        return Prediction.joined(found)

    def _work(self, parts: list[list[str]]) -> Steps[Work]:
        """Count a request's work, or refuse it if it would take too long. Its passages are not kept."""
        work, most = Work(), SHARE * self.timeout
        for part in parts:
            texts = self.ensemble.asked(part).texts
            for timed in self._bags.values():
                yield
                work[timed] += timed.size(timed.bag.split(texts).passages)
            yield
            if _seconds(work) > most:
                for timed in self._bags.values():
                    timed.reset()
                    yield
            if _seconds(work) > most:
                raise UserError(
                    f"The request would take this model more than {most:g} s on this machine, which is the "
                    "limit. Send fewer or shorter posts, or start the server with a higher --timeout."
                )
        return work

    def _check(self, left: Work, deadline: float) -> None:
        if monotonic() + _seconds(left) > deadline:
            raise BusyError(
                f"The server is too busy to answer this within its time-out of {self.timeout:g} s. "
                "Try again later, or send less at once."
            )


def _seconds(work: Work) -> float:
    return sum(timed.rate * size for timed, size in work.items())


def size_of(posts: Sequence[str]) -> int:
    return sum(len(post) + PER_TEXT for post in posts)


def groups(items: Sequence[T], cost: Callable[[T], float], most: float) -> Iterator[list[T]]:
    """Split the items, in order, into groups that each cost at most `most` or hold one item."""
    start, total = 0, 0.0
    for at, item in enumerate(items):
        if (total := total + cost(item)) > most and at > start:
            yield list(items[start:at])
            start, total = at, cost(item)
    yield list(items[start:])
