"""Logistic regression on each family's mean probabilities."""

import warnings
from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints, Metric
from study.ensembles.calibration import to_logits
from study.ensembles.combiner import Combiner, MemberProbabilities
from study.ensembles.unseen import with_unseen
from study.ensembles.weighted import row_weights

C = 10  # probabilities span so little that the default of 1 all but ignores rare classes


class Stacking(Combiner):
    title = "logistic stacking"
    between_families = True

    seen: list[int]  # the classes that it was fitted on
    weights: list[list[float]]  # (seen, families * classes)
    offsets: list[float]

    @classmethod
    def fit(
        cls, bags: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        from sklearn.linear_model import LogisticRegression

        features, seen = _features(bags), np.unique(targets)
        slopes, offsets = np.zeros((len(seen), features.shape[1])), np.zeros(len(seen))
        if len(seen) > 1:
            balance = "balanced" if metric == "macro_f1" and weights is None else None
            importance = None if weights is None else row_weights(targets, metric, weights)
            with warnings.catch_warnings():
                # A small dev set with many classes looks like a regression problem to scikit-learn.
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LogisticRegression(C=C, class_weight=balance, max_iter=1000)
                model.fit(features, targets, importance)
            solved = len(model.coef_)  # of two classes, scikit-learn leaves the first at zero
            slopes[-solved:], offsets[-solved:] = model.coef_, model.intercept_
        return cls(seen=seen.tolist(), weights=slopes.tolist(), offsets=offsets.tolist())

    def predict(self, bags: MemberProbabilities) -> Floats:
        fitted = _features(bags) @ np.transpose(self.weights) + self.offsets
        vote = np.mean([bag.mean(0) for bag in bags.values()], axis=0)
        return with_unseen(fitted, self.seen, to_logits(vote))


def _features(bags: MemberProbabilities) -> Floats:
    return np.hstack([bag.mean(0) for bag in bags.values()])
