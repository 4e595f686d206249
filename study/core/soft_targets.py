"""What there is to learn from some rows: their answers, any shares behind those, and any weights.

Annotators' votes and a teacher's probabilities are both shares.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from study.core.metrics import Flags, Floats, Ints
from study.core.targets import Target, target_of

NEGLIGIBLE = 0.01  # of a row's largest share


@dataclass(frozen=True)
class SoftTargets:
    answers: Ints  # with shares, the likeliest. Of a tie, that is an arbitrary one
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
        """The rows that are no tie."""
        if self.shares is None:
            return np.ones(len(self), bool)
        if self.answers.ndim > 1:
            return np.asarray((self.shares != 0.5).all(1))
        return np.asarray((self.shares == self.shares.max(1, keepdims=True)).sum(1) == 1)

    def take(self, rows: Ints | Flags) -> "SoftTargets":
        shares, weights = (None if each is None else each[rows] for each in (self.shares, self.weights))
        return SoftTargets(self.answers[rows], shares, weights)

    def scaled(self) -> "SoftTargets":
        """With weights whose mean is 1."""
        return self if self.weights is None else replace(self, weights=self.weights / self.weights.mean())

    def as_choices(self) -> "SoftTargets":
        """The majority's answers in one column, where each of several labels is a row of its own."""
        answers = self.answers.ravel()
        return SoftTargets(
            answers, None, None if self.weights is None else self.weights.repeat(len(answers) // len(self))
        )

    def of_label(self, label: int) -> "SoftTargets":
        """One of several labels, as a task of two classes."""
        share = None if self.shares is None else self.shares[:, label]
        return SoftTargets(
            self.answers[:, label], None if share is None else np.c_[1 - share, share], self.weights
        )

    def wanted(self, target: Target) -> Floats | Flags:
        """(rows, size): the probabilities that a perfect model would give."""
        return target.indicators(self.answers) if self.shares is None else self.shares

    def importance(self, balanced: bool) -> Floats:
        """What each answer counts for in a loss. Their mean is 1.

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
        """For a solver that takes weights but no shares: each row once for each of its classes.

        It returns the rows' positions, their classes and their weights.
        """
        if self.shares is None:
            return slice(None), self.answers, importance
        rows, classes = np.nonzero(self.shares >= NEGLIGIBLE * self.shares.max(1, keepdims=True))
        return rows, classes, importance[rows] * self.shares[rows, classes]

    def drawn(self, count: int, seed: int) -> tuple[Ints, Ints]:
        """For a solver that takes neither: positions and answers, in proportion to the weights and shares."""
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
        """In the shape of the answers. Shares add a term that is linear in the logits."""
        found = target.log_likelihoods(logits, self.answers)
        if self.shares is None:
            return found
        moved = (self.shares - target.indicators(self.answers)) * logits
        return np.asarray(found + (moved if target.multilabel else moved.sum(1)))
