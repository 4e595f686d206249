"""Logistic heads on an encoder's states, with their strength chosen out of fold."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from study.core.metrics import Floats
from study.core.soft_targets import SoftTargets
from study.core.targets import target_of

STRENGTHS = (0.7, 3.0, 12.0, 50.0, 200.0)  # scikit-learn's C, for rows of about unit length
FOLDS = 4
ENOUGH = 1500  # held rows times classes, after which no further fold is scored
SHARES = np.linspace(0, 1, 5)
LABEL_SOLVER = {"maxiter": 50, "ftol": 1e-4}
BIAS_SCALE = 0.2  # of the constant column, to match the strongest directions among rows of unit length
UNSEEN = -30.0  # the logit of a class that no row has


def fit_head(
    views: Sequence[Floats],
    soft_targets: SoftTargets,
    classes: int,
    balanced: bool,
    seed: int,
    strength: float = 0,
) -> Floats:
    """Fit a head on each of one or two views of the same rows, and blend the heads' logits.

    Return one linear map of the views side by side, as (classes, widths + 1) with the biases last.
    Stating the `strength` of a single view's head saves most of the time.
    """
    weights = soft_targets.importance(balanced)
    centres = [view.mean(0) for view in views]
    # A dimension that a layer norm has all but silenced must not be blown up.
    scales = [(view.std(0) + 1e-3 * view.std() + 1e-12) * np.sqrt(view.shape[1]) for view in views]
    scaled = [(view - centre) / scale for view, centre, scale in zip(views, centres, scales, strict=True)]
    strengths, shares = [strength], [1.0]
    if not strength:
        strengths, shares = _choose_strengths(scaled, soft_targets, weights, classes, seed)
    slopes, biases = [], np.zeros(classes)
    for view, centre, scale, strength, share in zip(scaled, centres, scales, strengths, shares, strict=True):
        [head] = _heads(view, soft_targets, weights, classes, [strength])
        slopes.append(share * head[:, :-1] / scale)
        biases += share * head[:, -1] - slopes[-1] @ centre
    return np.column_stack([*slopes, biases])


def _choose_strengths(
    views: list[Floats], soft_targets: SoftTargets, weights: Floats, classes: int, seed: int
) -> tuple[list[float], list[float]]:
    """Choose each view's regularisation strength and its share in the blend, by cross-validation."""
    targets = soft_targets.answers
    folds, target = np.empty(len(targets), int), target_of(targets, classes)
    present = soft_targets.wanted(target) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(targets)), target.strata(targets)))
    folds[order] = np.arange(len(targets)) % FOLDS
    logits = np.zeros((len(views), len(STRENGTHS), len(targets), classes), np.float32)
    scored = np.zeros(len(targets), bool)
    for held in (folds == fold for fold in range(FOLDS)):
        if scored.sum() * classes >= ENOUGH or held.all():
            break
        for place, view in enumerate(views):
            heads = _heads(view[~held], soft_targets.take(~held), weights[~held], classes, STRENGTHS)
            logits[place][:, held] = [view[held] @ head[:, :-1].T + head[:, -1] for head in heads]
        scored |= held & ~present[:, ~present[~held].any(0)].any(1)

    def loss(answers: Floats) -> float:
        log_likelihoods = soft_targets.take(scored).log_likelihoods(answers[scored], target)
        return -float(np.vdot(log_likelihoods, weights[scored]))

    best = [int(np.argmin([loss(answers) for answers in view])) for view in logits]
    first, last = logits[0, best[0]], logits[-1, best[-1]]
    share = min(SHARES, key=lambda share: loss(share * first + (1 - share) * last))
    return [STRENGTHS[place] for place in best], [share, 1 - share] if len(views) > 1 else [1]


def _heads(
    rows: Floats, soft_targets: SoftTargets, weights: Floats, classes: int, strengths: Sequence[float]
) -> Iterator[Floats]:
    """Yield a head (classes, width + 1) for each strength, each warm-started from the one before."""
    solve = _label_heads if soft_targets.answers.ndim > 1 else _class_heads
    return solve(rows, soft_targets, weights, classes, strengths)


def _label_heads(
    rows: Floats, soft_targets: SoftTargets, weights: Floats, labels: int, strengths: Sequence[float]
) -> Iterator[Floats]:
    """Fit all labels' heads at once, so that a step is two matrix products, not two passes for each label."""
    rows = np.column_stack([rows, np.full(len(rows), BIAS_SCALE)]).astype(np.float32)
    signs, weights = (1 - 2 * soft_targets.answers).astype(np.float32), weights.astype(np.float32)
    targets = soft_targets.answers if soft_targets.shares is None else soft_targets.shares
    dissent = abs(targets - soft_targets.answers).astype(np.float32)  # the share that each answer lacks
    start = np.zeros((labels, rows.shape[1]))
    start[:, -1] = logit(((targets * weights).sum(0) + 0.1) / (weights.sum(0) + 0.2)) / BIAS_SCALE
    # A rare label's loss is flat, so its steps are stretched to keep up with the others'.
    stretch = np.sqrt(expit(start[:, -1:] * BIAS_SCALE) * expit(-start[:, -1:] * BIAS_SCALE) * len(rows))

    def loss_and_gradient(point: Floats, strength: float) -> tuple[float, Floats]:
        head = point.reshape(start.shape) / stretch
        misses = signs * (rows @ head.T.astype(np.float32))
        slopes = head * (np.arange(head.shape[1]) < head.shape[1] - 1)  # without the biases
        tails = np.exp(-abs(misses))
        loss = ((np.maximum(misses, 0) + np.log1p(tails) - dissent * misses) * weights).sum(dtype=float)
        gradient = ((np.where(misses > 0, 1, tails) / (1 + tails) - dissent) * signs * weights).T @ rows
        return loss + (slopes**2).sum() / (2 * strength), ((gradient + slopes / strength) / stretch).ravel()

    point = (start * stretch).ravel()
    for strength in strengths:
        point = minimize(loss_and_gradient, point, strength, "L-BFGS-B", True, options=LABEL_SOLVER).x
        yield point.reshape(start.shape) / stretch * np.r_[np.ones(rows.shape[1] - 1), BIAS_SCALE]


def _class_heads(
    rows: Floats, soft_targets: SoftTargets, weights: Floats, classes: int, strengths: Sequence[float]
) -> Iterator[Floats]:
    positions, targets, weights = soft_targets.by_class(weights)
    rows = rows[positions]
    model, seen = LogisticRegression(max_iter=200, warm_start=True), np.unique(targets)
    for strength in strengths:
        head = np.zeros((classes, rows.shape[1] + 1))
        head[:, -1] = np.where(np.isin(np.arange(classes), seen), 0, UNSEEN)
        if len(seen) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                warnings.filterwarnings("ignore", "The number of unique classes")
                model.set_params(C=strength).fit(rows, targets, weights)
            head[seen[-len(model.coef_) :]] = np.column_stack([model.coef_, model.intercept_])
        yield head
