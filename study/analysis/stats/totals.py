"""The per-class counts that every measure needs. Unlike a confusion matrix, they grow only linearly."""

from typing import NamedTuple, Self

import numpy as np

from study.core.metrics import Floats, Ints, Metric, count_cells, mean_f1, rates
from study.core.rates import lower_bound
from study.core.targets import Target


class Totals(NamedTuple):
    """Counts of rows, each as (..., classes or labels)."""

    hits: Floats
    actual: Floats
    called: Floats  # the rows that are predicted to have it
    others: Floats  # the rows that don't have it

    @classmethod
    def of(cls, target: Target, truth: Ints, predicted: Ints, weights: Floats | None = None) -> Self:
        """Count any number of systems' answers, with optional row weights as (..., rows)."""
        if target.multilabel or target.size**2 <= len(truth):  # then the whole matrix is the quicker way
            hits, actual, called = target.totals(target.counts(truth, predicted, weights))
        else:
            each = np.ones(predicted.shape) * (1 if weights is None else weights)
            parts = (truth, each * (predicted == truth)), (truth, each), (predicted, each)
            hits, actual, called = (
                count_cells(cells[..., None], (target.size,), part) for cells, part in parts
            )
        rows = len(truth) if weights is None else weights.sum(-1, keepdims=True)
        return cls(hits, actual, called, rows - actual)

    def f1(self, metric: Metric) -> Floats:
        return mean_f1(self.hits, self.actual, self.called, metric)

    def each_f1(self) -> Floats:
        return rates(self.hits, self.actual, self.called)[2]

    def skill(self, multilabel: bool) -> Floats:
        """Return mean recall, scaled from 0 at chance to 1. If multilabel, return the best label's.

        Every way of guessing scores alike on it. Weighted F1 would punish members that class weights have
        only tilted towards the rare classes.
        """
        right, rows = self.hits, self.actual
        if multilabel:  # each label is a choice of yes or no
            right = np.stack([right, self.others - self.called + right], -1)
            rows = np.stack([rows, self.others], -1)
        skills = ((right / np.where(rows > 0, rows, 1)).sum(-1) - 1) / np.maximum((rows > 0).sum(-1) - 1, 1)
        return np.asarray(skills.max(-1) if multilabel else skills)

    def extremes(self, multilabel: bool) -> "Totals":
        """Return plausible counts that resampling one system's rows can't reach, as (cases, classes).

        There is a case for each class that is all right or all wrong, in which its recall is at the far end
        of its exact interval.
        """
        cases = np.flatnonzero((self.actual > 0) & ((self.hits == 0) | (self.hits == self.actual)))
        own, rows = cases[:, None] == np.arange(len(self.hits)), self.actual[cases, None]
        gained = rows * (1 - lower_bound(rows, rows)) * np.where(self.hits[cases, None], -1, 1)
        # Each class's share of the answers that move.
        shares = 0 if multilabel else self.actual / self.others[cases, None].clip(1)
        hits = self.hits + own * gained
        called = np.maximum(self.called + np.where(own, gained, -gained * shares), hits)
        return Totals(*np.broadcast_arrays(hits, self.actual, called, self.others))
