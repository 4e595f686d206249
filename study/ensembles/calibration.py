"""A temperature and one offset per class, which undo overconfidence and the skew of class weights."""

from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.ensembles.combiner import Postprocessor, softmax
from study.ensembles.unseen import with_unseen

FLOOR = 1e-9  # a member may give a class no probability at all
RIDGE = 0.1  # keeps the fit finite where dev is separable
OWN_RIDGE = 3.0  # on a class's own offset, which is worth about a dozen of its rows
SHARPNESS = (0.02, 50.0)  # bounds on one over the temperature


class Calibration(Postprocessor):
    title = "calibrated"

    temperature: float
    offsets: list[float | None]  # None for a class that dev lacks

    @classmethod
    def fit(
        cls, probabilities: Floats, targets: Ints, unlabelled: Floats, weights: Floats | None = None
    ) -> Self:
        return cls._fitted(probabilities, targets, weights, np.zeros(probabilities.shape[1]), RIDGE)

    @classmethod
    def along_shares(cls, probabilities: Floats, targets: Ints, weights: Floats | None = None) -> Self:
        """Fit with offsets that are shrunk towards a line in the log of the classes' shares."""
        sizes = np.bincount(targets, minlength=probabilities.shape[1])
        return cls._fitted(probabilities, targets, weights, np.log(sizes.clip(1)), OWN_RIDGE)

    @classmethod
    def _fitted(
        cls, probabilities: Floats, targets: Ints, weights: Floats | None, line: Floats, own_ridge: float
    ) -> Self:
        from scipy.optimize import minimize

        seen, targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
        weights = np.ones(len(targets)) if weights is None else weights
        logits, right = to_logits(probabilities)[:, seen], (np.arange(len(targets)), targets)
        logits, skew = logits - logits.max(1, keepdims=True), line[seen] - line[seen].mean()
        # A point is one over the temperature, the slope along the line, and each class's distance from it.
        start, ridge = np.r_[1.0, np.zeros(len(seen) + 1)], np.r_[RIDGE, RIDGE, np.full(len(seen), own_ridge)]
        stretch = np.sqrt(ridge + np.r_[len(targets), sizes @ skew**2, sizes])  # to even out the curvature

        def loss_and_gradient(stretched: Floats) -> tuple[float, Floats]:
            point = stretched / stretch
            errors, moved = softmax(logits * point[0] + skew * point[1] + point[2:]), point - start
            loss = -(weights * np.log(np.maximum(errors[right], np.finfo(float).tiny))).sum()
            errors[right] -= 1
            errors *= weights[:, None]
            gradient = np.r_[np.vdot(errors, logits), errors.sum(0) @ skew, errors.sum(0)]
            return loss + ridge @ moved**2 / 2, (gradient + ridge * moved) / stretch

        bounds = [tuple(stretch[0] * np.array(SHARPNESS)), *[(None, None)] * (len(seen) + 1)]
        found = minimize(loss_and_gradient, start * stretch, (), "L-BFGS-B", True, bounds=bounds)
        best = found.x / stretch
        offsets = dict(zip(seen, skew * best[1] + best[2:], strict=True))
        return cls(temperature=1 / best[0], offsets=[offsets.get(n) for n in range(probabilities.shape[1])])

    def predict(self, probabilities: Floats) -> Floats:
        logits = to_logits(probabilities) / self.temperature
        offsets = {n: offset for n, offset in enumerate(self.offsets) if offset is not None}
        return with_unseen(logits[:, list(offsets)] + list(offsets.values()), list(offsets), logits)


def to_logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, FLOOR)))
