"""Logistic heads on an encoder's states, with their strength chosen out of fold."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from study.core.metrics import Floats, Ints
from study.members.rows import balanced_weights

STRENGTHS = (0.7, 3.0, 12.0, 50.0, 200.0)  # scikit-learn's C, for rows of about unit length
FOLDS = 4
ENOUGH = 1500  # held rows times classes, after which no further fold is scored
SHARES = np.linspace(0, 1, 5)
UNSEEN = -30.0  # the logit of a class that no row has


def fit_head(views: Sequence[Floats], targets: Ints, classes: int, balanced: bool, seed: int) -> Floats:
    """One or two views of the same rows each get a head, and the heads' logits are blended.

    It returns one linear map of the views side by side, as (classes, widths + 1) with the biases last.
    """
    weights = balanced_weights(targets) if balanced else np.ones(len(targets))
    centres = [view.mean(0) for view in views]
    # A dimension that a layer norm has all but silenced must not be blown up.
    scales = [(view.std(0) + 1e-3 * view.std() + 1e-12) * np.sqrt(view.shape[1]) for view in views]
    scaled = [(view - centre) / scale for view, centre, scale in zip(views, centres, scales, strict=True)]
    strengths, shares = _chosen(scaled, targets, weights, classes, seed)
    slopes, biases = [], np.zeros(classes)
    for view, centre, scale, strength, share in zip(scaled, centres, scales, strengths, shares, strict=True):
        [head] = _heads(view, targets, weights, classes, [strength])
        slopes.append(share * head[:, :-1] / scale)
        biases += share * head[:, -1] - slopes[-1] @ centre
    return np.column_stack([*slopes, biases])


def _chosen(
    views: list[Floats], targets: Ints, weights: Floats, classes: int, seed: int
) -> tuple[list[float], list[float]]:
    """Each view's strength, and its share in the blend."""
    folds = np.empty(len(targets), int)
    folds[np.lexsort((np.random.default_rng(seed).random(len(targets)), targets))] = (
        np.arange(len(targets)) % FOLDS
    )
    logits = np.zeros((len(views), len(STRENGTHS), len(targets), classes), np.float32)
    scored = np.zeros(len(targets), bool)
    for held in (folds == fold for fold in range(FOLDS)):
        if scored.sum() * classes >= ENOUGH or held.all():
            break
        for place, view in enumerate(views):
            heads = _heads(view[~held], targets[~held], weights[~held], classes, STRENGTHS)
            logits[place][:, held] = [view[held] @ head[:, :-1].T + head[:, -1] for head in heads]
        scored |= held & np.isin(targets, targets[~held])

    def loss(answers: Floats) -> float:
        logs = log_softmax(answers[scored], axis=1)[np.arange(scored.sum()), targets[scored]]
        return -float(logs @ weights[scored])

    best = [int(np.argmin([loss(answers) for answers in view])) for view in logits]
    first, last = logits[0, best[0]], logits[-1, best[-1]]
    share = min(SHARES, key=lambda share: loss(share * first + (1 - share) * last))
    return [STRENGTHS[place] for place in best], [share, 1 - share] if len(views) > 1 else [1]


def _heads(
    rows: Floats, targets: Ints, weights: Floats, classes: int, strengths: Sequence[float]
) -> Iterator[Floats]:
    """As (classes, width + 1). Each fit starts from the one before."""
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
