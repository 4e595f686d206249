"""A weighted sum of the families' log probabilities. It has one weight for each, so few rows can fit it."""

from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.core.targets import Target
from study.ensembles.calibration import FLOOR, to_logits
from study.ensembles.combiner import Combiner, MemberProbabilities, Members, softmax

RIDGE = 2  # towards equal weights, which is worth a few rows


def row_weights(targets: Ints, metric: Metric, weights: Floats | None = None) -> Floats:
    """Their mean is 1. Under macro F1, every class weighs the same before the rows' own `weights` count."""
    return SoftTargets(targets, None, weights).importance(metric == "macro_f1")


class Weighted(Combiner):
    title = "weighted vote"
    between_families = True

    weights: dict[str, float]  # by family, and never negative

    @classmethod
    def fit(
        cls, votes: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        logits = np.array([to_logits(bag.mean(0)) for bag in votes.values()])  # (families, rows, classes)
        shares = row_weights(targets, metric, weights)[:, None]
        truth, equal = np.eye(logits.shape[-1])[targets], np.full(len(votes), 1 / len(votes))

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            logs, moved = log_softmax(np.tensordot(point, logits, 1), axis=1), point - equal
            gradient = np.tensordot(logits, (np.exp(logs) - truth) * shares, 2)
            return -(logs * truth * shares).sum() + RIDGE * (moved @ moved) / 2, gradient + RIDGE * moved

        best = minimize(
            loss_and_gradient, equal, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(votes)
        )
        return cls(weights=dict(zip(votes, best.x if best.x.any() else equal, strict=True)))

    def predict(self, votes: MemberProbabilities) -> Floats:
        logits = sum(weight * to_logits(votes[family].mean(0)) for family, weight in self.weights.items())
        return softmax(np.asarray(logits))

    def influences(self, votes: MemberProbabilities, target: Target) -> dict[str, float]:
        """How far each family moves the sum from row to row. An overconfident one needs little weight."""

        def spread(bag: Floats) -> float:
            logits = to_logits(target.as_choices(bag).mean(0))
            return float((logits - logits.mean(1, keepdims=True)).std(0).mean())

        return {family: weight * max(spread(votes[family]), FLOOR) for family, weight in self.weights.items()}

    def pruned(self, members: Members) -> tuple[Self, Members]:
        used = {family: weight for family, weight in self.weights.items() if weight}
        return type(self)(weights=used), {family: members[family] for family in used}
