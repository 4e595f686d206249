"""Class shares re-estimated on unlabelled posts by EM (Saerens et al. 2002; Alexandari et al. 2020)."""

from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.ensembles.combiner import Postprocessor

ROUNDS = 1000
TOLERANCE = 1e-7
FLOOR = 1e-9  # no class is ruled out for good by one sample of posts


class PriorShift(Postprocessor):
    title = "corrected for prior shift"
    transductive = True
    needs = ("calibration",)  # EM takes the probabilities at their word

    before: list[float]  # class shares where it was fitted
    after: list[float]  # and among the unlabelled posts

    @classmethod
    def fit(
        cls, probabilities: Floats, targets: Ints, unlabelled: Floats, weights: Floats | None = None
    ) -> Self:
        # The mean prediction, unlike the labels' shares, makes "no shift" a fixed point of EM.
        before = after = np.maximum(np.average(probabilities, 0, weights), FLOOR)
        for _ in range(ROUNDS):
            previous, after = after, np.maximum(_reweighted(unlabelled, after / before).mean(0), FLOOR)
            if np.abs(after - previous).max() < TOLERANCE:
                break
        return cls(before=before.tolist(), after=after.tolist())

    def predict(self, probabilities: Floats) -> Floats:
        return _reweighted(probabilities, np.divide(self.after, self.before))


def _reweighted(probabilities: Floats, ratios: Floats) -> Floats:
    odds = probabilities * ratios
    return np.asarray(odds / odds.sum(-1, keepdims=True))
