"""A temperature and one offset per class, which undo overconfidence and the skew of class weights."""

from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.ensembles.combiner import Step, softmax
from study.ensembles.unseen import with_unseen

FLOOR = 1e-9  # a member may give a class no probability at all
RIDGE = 0.1  # keeps the fit finite where dev is separable
SHARPNESS = (0.02, 50.0)  # bounds on one over the temperature


class Calibration(Step):
    title = "calibrated"

    temperature: float
    offsets: list[float | None]  # None for a class that dev lacks

    @classmethod
    def fit(cls, probabilities: Floats, targets: Ints, unlabelled: Floats) -> Self:
        from scipy.optimize import minimize

        seen, targets = np.unique(targets, return_inverse=True)
        logits, classes = to_logits(probabilities)[:, seen], len(seen)
        truth, unchanged = np.eye(classes)[targets], np.r_[1.0, np.zeros(classes)]

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            fitted, moved = softmax(logits * point[0] + point[1:]), point - unchanged
            loss = -np.log(np.maximum(fitted[truth > 0], np.finfo(float).tiny)).sum()
            gradient = np.r_[((fitted - truth) * logits).sum(), (fitted - truth).sum(0)]
            return loss + RIDGE * (moved @ moved) / 2, gradient + RIDGE * moved

        bounds = [SHARPNESS, *[(None, None)] * classes]
        best = minimize(loss_and_gradient, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
        offsets = dict(zip(seen, best[1:], strict=True))
        return cls(temperature=1 / best[0], offsets=[offsets.get(n) for n in range(probabilities.shape[1])])

    def predict(self, probabilities: Floats) -> Floats:
        logits = to_logits(probabilities) / self.temperature
        offsets = {n: offset for n, offset in enumerate(self.offsets) if offset is not None}
        return with_unseen(logits[:, list(offsets)] + list(offsets.values()), list(offsets), logits)


def to_logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, FLOOR)))
