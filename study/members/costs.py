"""The inputs and outputs of `Member.cost`. Constants "in seconds" are for a machine whose `slowness` is 1."""

import contextlib
import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from study.core.memo import Memo
from study.core.metrics import Floats
from study.core.targets import Target
from study.members.rows import Rows, Seeds

SAMPLE_CHARACTERS, LONGEST_SAMPLED = 40_000, 1000
PASSES_A_STEP = 3.2  # what a step costs in forward passes, before its update
GROWTH = 1.3  # a solver needs more steps on all the rows than on a sample


class LayerTime(NamedTuple):
    """The seconds that one encoder layer takes."""

    token: float  # in a forward pass
    update: float  # in each step whatever its size: changing the weights, and launching a GPU's kernels


class Speeds(Protocol):
    """The speed of one worker while all are busy."""

    @property
    def slowness(self) -> float:
        """The seconds that Python takes over twenty million steps, which scales imports and bookkeeping."""

    @property
    def cpu_threads(self) -> int | None:
        """The worker's number of threads, or None on a GPU."""

    def layer(self, width: int, length: int, on_cpu: bool = False) -> LayerTime:
        """Time an encoder's layer on posts of this many tokens, on the workers' device or else on the CPU."""


class Cost(NamedTuple):
    """The seconds that a family takes."""

    each: float  # for every one of a family's jobs
    once: float = 0  # for the whole family
    divided: float = 0  # shared out between the workers that run the jobs


@dataclass(frozen=True)
class Workload(Memo):
    """A task's posts, and the machine that is to read them."""

    train: Rows
    others: list[str]  # the posts that every model predicts
    target: Target
    folds: int
    dev_folds: int  # whose training posts are also answered, each by one of a member's models
    speeds: Speeds

    def rows(self, models: int, most: int | None = None) -> int:
        """Return how many rows each of a member's models fits on."""
        left_out = len(self.train) // models if self.folds else 0
        return min(len(self.train) - left_out, most or len(self.train))

    def answered(self, models: int, train: float, others: float) -> float:
        """Return how much each model predicts, given the total sizes of the training and the other posts."""
        return train * self.dev_share / min(models, self.dev_folds or 1) + others

    @property
    def dev_share(self) -> float:
        """The share of the training posts that are also predicted out of fold."""
        return self.dev_folds / (self.folds or 1)

    @cached_property
    def characters(self) -> list[Floats]:
        """The lengths of the training posts, and of the other posts."""
        return [np.array(list(map(len, texts)), float) for texts in (self.train.texts, self.others)]

    @cached_property
    def bytes(self) -> list[Floats]:
        """The UTF-8 sizes of the training posts, and of the other posts."""
        kinds = self.train.texts, self.others
        return [np.array([len(text.encode(errors="replace")) for text in texts], float) for texts in kinds]

    def timed(self, member: Any) -> tuple[float, float]:
        """Time a member on a sample, and return its seconds per character to fit and to predict."""
        from threadpoolctl import threadpool_limits

        order = np.random.default_rng(0).permutation(len(self.train))
        sizes = np.minimum(self.characters[0][order], LONGEST_SAMPLED).cumsum()
        taken = self.train.take(order[: np.searchsorted(sizes, SAMPLE_CHARACTERS) + 1])
        rows = Rows([text[:LONGEST_SAMPLED] for text in taken.texts], taken.targets)
        size, seeds = sum(map(len, rows.texts)), Seeds(0, 0, 0, 0)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            with contextlib.suppress(ValueError):  # this only pays for the imports, on very few words
                member.fit(rows.sample(10, 0), seeds)
            started = time.monotonic()
            member.fit(rows, seeds)
            fitted = time.monotonic()
            member.predict(rows.texts)
        return GROWTH * (fitted - started) / size, (time.monotonic() - fitted) / size


def sample_sizes(rows: int, fewest: int, per_doubling: int) -> Iterator[int]:
    """Yield ever smaller sizes under `rows`. They ignore the clock, so a later command reuses the members."""
    for step in reversed(range(math.ceil(per_doubling * math.log2(rows / fewest)))):
        yield int(round(fewest * 2 ** (step / per_doubling), -2))
