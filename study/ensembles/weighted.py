"""A weighted sum of the families' log probabilities. It has one weight for each, so few rows can fit it."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.core.targets import Target
from study.ensembles.calibration import FLOOR, to_logits
from study.ensembles.combiner import Combiner, MemberProbabilities, Members, softmax

RIDGE = 2  # towards equal weights, which is worth a few rows


def row_weights(targets: Ints, metric: Metric, weights: Floats | None = None) -> Floats:
    """Return row weights with a mean of 1, which under macro F1 give each class the same total."""
    return SoftTargets(targets, None, weights).importance(metric == "macro_f1")


class Weighted(Combiner):
    title = "weighted vote"
    between_families = True

    weights: dict[str, float]  # by family, and never negative

    @classmethod
    def fit(
        cls, bags: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        logits = np.array([to_logits(bag.mean(0)) for bag in bags.values()])  # (families, rows, classes)
        shares = row_weights(targets, metric, weights)[:, None]
        wanted, equal = np.eye(logits.shape[-1])[targets], np.full(len(bags), 1 / len(bags))

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            logs, moved = log_softmax(np.tensordot(point, logits, 1), axis=1), point - equal
            gradient = np.tensordot(logits, (np.exp(logs) - wanted) * shares, 2)
            return -(logs * wanted * shares).sum() + RIDGE * (moved @ moved) / 2, gradient + RIDGE * moved

        best = minimize(loss_and_gradient, equal, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(bags))
        return cls(weights=dict(zip(bags, best.x if best.x.any() else equal, strict=True)))

    def predict(self, bags: MemberProbabilities) -> Floats:
        logits = sum(weight * to_logits(bags[family].mean(0)) for family, weight in self.weights.items())
        return softmax(np.asarray(logits))

    def influences(self, bags: MemberProbabilities, target: Target) -> dict[str, float]:
        """Return how far each family moves the sum, since an overconfident one needs little weight."""
        return {
            name: weight * _spread(target.as_choices(bags[name])) for name, weight in self.weights.items()
        }

    def with_floor(self, floor: Mapping[str, float], bags: MemberProbabilities) -> Self:
        """Move influence to the families that have less than these shares of it, from the others."""
        spreads = {name: _spread(bags[name]) for name in self.weights}
        parts = {name: weight * spreads[name] for name, weight in self.weights.items()}
        total = sum(parts.values())
        raised = {name: floor[name] * total for name in parts if parts[name] < floor.get(name, 0) * total}
        scale = (total - sum(raised.values())) / sum(parts[name] for name in parts if name not in raised)
        return type(self)(
            weights={name: raised.get(name, scale * parts[name]) / spreads[name] for name in parts}
        )

    def pruned(self, members: Members) -> tuple[Self, Members]:
        used = {family: weight for family, weight in self.weights.items() if weight}
        return type(self)(weights=used), {family: members[family] for family in used}


def _spread(bag: Floats) -> float:
    """Return how much a family's logits differ from row to row."""
    logits = to_logits(bag.mean(0))
    return max(float((logits - logits.mean(1, keepdims=True)).std(0).mean()), FLOOR)
