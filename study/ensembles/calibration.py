"""A temperature and one offset per class, which undo overconfidence and the skew of class weights."""

from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.ensembles.combiner import Step, softmax

FLOOR = 1e-9  # a member may give a class no probability at all
RIDGE = 0.1  # keeps the fit finite where dev is separable or lacks a class
SHARPNESS = (0.02, 50.0)  # bounds on one over the temperature


class Calibration(Step):
    title = "calibrated"

    temperature: float
    offsets: list[float]

    @classmethod
    def fit(cls, probabilities: Floats, targets: Ints, unlabelled: Floats) -> Self:
        from scipy.optimize import minimize

        logits, classes = _logits(probabilities), probabilities.shape[1]
        truth, unchanged = np.eye(classes)[targets], np.r_[1.0, np.zeros(classes)]

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            fitted, moved = softmax(logits * point[0] + point[1:]), point - unchanged
            loss = -np.log(np.maximum(fitted[truth > 0], np.finfo(float).tiny)).sum()
            gradient = np.r_[((fitted - truth) * logits).sum(), (fitted - truth).sum(0)]
            return loss + RIDGE * (moved @ moved) / 2, gradient + RIDGE * moved

        bounds = [SHARPNESS, *[(None, None)] * classes]
        best = minimize(loss_and_gradient, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(temperature=1 / best[0], offsets=best[1:].tolist())

    def predict(self, probabilities: Floats) -> Floats:
        return softmax(_logits(probabilities) / self.temperature + self.offsets)


def _logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, FLOOR)))
