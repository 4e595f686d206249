"""Logistic regression by Adagrad on batches, in a few passes over the rows, however many classes there are.

L-BFGS minimises the same loss, but keeps twenty copies of the weights and needs up to a hundred passes.
"""

import math
from typing import Any

import numpy as np

from study.core.metrics import Floats
from study.core.soft_targets import SoftTargets
from study.core.targets import Target

FEWEST_BATCHES, LARGEST_BATCH = 16, 1000  # in a pass, and in rows
STEPS, FEWEST_PASSES = 160, 2  # one pass loses two to four points of F1
RATE, DAMPING = 2.0, 3.0  # the second is what a term's sum of squared gradients starts at


def schedule(rows: int) -> tuple[int, int]:
    """Return the number of passes, and of batches in each."""
    batches = max(FEWEST_BATCHES, math.ceil(rows / LARGEST_BATCH))
    return max(FEWEST_PASSES, round(STEPS / batches)), min(batches, rows)


def descend(
    features: Any, soft_targets: SoftTargets, target: Target, c: float, balanced: bool, seed: int
) -> tuple[Floats, Floats]:
    """Fit weights (classes, terms) and biases (classes). `c` means what it does in scikit-learn."""
    rng, (passes, batches) = np.random.default_rng(seed), schedule(len(soft_targets))
    wanted = soft_targets.wanted(target)
    importance = soft_targets.importance(balanced).astype(np.float32).reshape(len(soft_targets), -1)
    if target.size == 2 and not target.multilabel:  # each class's weights are half of scikit-learn's one row
        c /= 2
    weights = np.zeros((features.shape[1], target.size), np.float32)
    biases = _priors(wanted, importance, target)
    sums, bias_sum = np.full((len(weights), 1), DAMPING, np.float32), DAMPING
    shuffles = (rng.permutation(len(soft_targets)) for _ in range(passes))
    order = (rows for shuffled in shuffles for rows in np.array_split(shuffled, batches))
    for step, rows in enumerate(order):
        batch, rate = features[rows].tocsc(), RATE * min(1, 2 - 2 * step / (passes * batches))
        errors = (target.probabilities(batch @ weights + biases) - wanted[rows]) * importance[rows]
        gradient, bias_gradient = batch.T @ errors, errors.sum(0)
        sums[:, 0] += np.einsum("tc,tc->t", gradient, gradient)  # a term's classes share one rate
        bias_sum += float(bias_gradient @ bias_gradient)
        rates = rate / np.sqrt(sums)
        gradient *= rates
        weights -= gradient
        weights *= 1 / (1 + rates / (c * batches))  # this batch's share of the penalty
        biases -= rate / math.sqrt(bias_sum) * bias_gradient
    return weights.T, biases


def _priors(wanted: Any, importance: Floats, target: Target) -> Floats:
    """Return the biases that fit best with no weights. An unseen class gets -inf, and is never predicted."""
    with np.errstate(divide="ignore"):
        weighed = wanted * importance
        having, lacking = np.log(weighed.mean(0)), np.log((importance - weighed).mean(0))
    return np.asarray(having - lacking if target.multilabel else having, np.float32)
