"""The training targets of some rows: hard labels, with optional soft labels and sample weights.

The hard labels are `answers`. The soft ones are `shares`, of annotators' votes or a teacher's probability.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from study.core.metrics import Flags, Floats, Ints
from study.core.targets import Target, target_of

NEGLIGIBLE = 0.01  # of a row's largest share


@dataclass(frozen=True)
class SoftTargets:
    answers: Ints  # with shares, the likeliest class, or an arbitrary one of those that tie
    shares: Floats | None = None  # (rows, size), learnt in place of the answers
    weights: Floats | None = None  # (rows), above 0 and on any scale

    @classmethod
    def of(cls, shares: Floats, target: Target, weights: Floats | None = None) -> Self:
        return cls(target.likeliest(shares), shares, weights)

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def is_plain(self) -> bool:
        return self.shares is None and self.weights is None

    @property
    def decided(self) -> Flags:
        """A mask of the rows whose shares don't tie."""
        if self.shares is None:
            return np.ones(len(self), bool)
        if self.answers.ndim > 1:
            return np.asarray((self.shares != 0.5).all(1))
        return np.asarray((self.shares == self.shares.max(1, keepdims=True)).sum(1) == 1)

    def take(self, rows: Ints | Flags) -> "SoftTargets":
        shares, weights = (None if each is None else each[rows] for each in (self.shares, self.weights))
        return SoftTargets(self.answers[rows], shares, weights)

    def scaled(self) -> "SoftTargets":
        """Return a copy whose weights have a mean of 1."""
        return self if self.weights is None else replace(self, weights=self.weights / self.weights.mean())

    def as_choices(self) -> "SoftTargets":
        """Return the hard labels in one column. With multilabel targets, each label becomes a row."""
        answers = self.answers.ravel()
        weights = None if self.weights is None else self.weights.repeat(len(answers) // len(self))
        return SoftTargets(answers, None, weights)

    def of_label(self, label: int) -> "SoftTargets":
        """Return one label of multilabel targets as a binary task."""
        share = None if self.shares is None else self.shares[:, label]
        shares = None if share is None else np.c_[1 - share, share]
        return SoftTargets(self.answers[:, label], shares, self.weights)

    def wanted(self, target: Target) -> Floats | Flags:
        """Return the probabilities that a perfect model would give, as (rows, size)."""
        return target.indicators(self.answers) if self.shares is None else self.shares

    def importance(self, balanced: bool) -> Floats:
        """Return each answer's weight in the loss, with a mean of 1.

        Classes are balanced by their rows before those are weighed, or weighing a class up would do nothing.
        """
        found: Floats = np.ones(self.answers.shape)
        if balanced and (decided := self.decided).any():
            answers = self.answers[decided]
            found[decided] = target_of(answers, int(answers.max()) + 1).balanced_weights(answers)
        if self.weights is None:
            return found
        found = (found.T * self.weights).T
        return np.asarray(found / found.mean(0))

    def by_class(self, importance: Floats) -> tuple[Ints | slice, Ints, Floats]:
        """Repeat each row once for each of its classes, for a solver that takes weights but no shares.

        Return the rows' positions, their classes and their weights.
        """
        if self.shares is None:
            return slice(None), self.answers, importance
        rows, classes = np.nonzero(self.shares >= NEGLIGIBLE * self.shares.max(1, keepdims=True))
        return rows, classes, importance[rows] * self.shares[rows, classes]

    def drawn(self, count: int, seed: int) -> tuple[Ints, Ints]:
        """Sample positions and hard labels by the weights and shares, for a solver that takes neither."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        ends = weights.cumsum()
        points = (np.arange(count) + np.random.default_rng(seed).random()) * ends[-1] / count
        rows = np.searchsorted(ends[:-1], points, "right")
        if self.shares is None:
            return rows, self.answers[rows]
        along = (1 - (ends[rows] - points) / weights[rows])[:, None]  # how far through its row each point is
        if self.answers.ndim > 1:
            return rows, (self.shares[rows] > along).astype(np.int8)
        return rows, (self.shares[rows, :-1].cumsum(1) <= along).sum(1)

    def log_likelihoods(self, logits: Floats, target: Target) -> Floats:
        """Return log likelihoods shaped like `answers`. Shares add a term that is linear in the logits."""
        found = target.log_likelihoods(logits, self.answers)
        if self.shares is None:
            return found
        moved = (self.shares - target.indicators(self.answers)) * logits
        return np.asarray(found + (moved if target.multilabel else moved.sum(1)))
