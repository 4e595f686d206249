"""Two systems on the ROC curve: one's recall at the other's false-positive rate, and the areas under it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from study.analysis.stats.bootstrap import Estimate, random_stream
from study.analysis.stats.rates import rate_of
from study.core.metrics import Flags, Floats
from study.core.rates import RISK

PRIOR = 0.25  # the weight of each made-up row, with which simulated intervals cover about 95%


class Roc:
    """One system's ranking of the rows, whose curve can be drawn under any weights of the rows."""

    def __init__(self, scores: Floats, wanted: Flags) -> None:
        falling, self.ranks = np.unique(-scores, return_inverse=True)
        self.thresholds, self.wanted = np.append(np.inf, -falling), wanted

    def curve(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the true and the false positives at each threshold, from one that flags nothing."""
        hits, false = (
            np.bincount(self.ranks + 1, weights * side).cumsum() for side in (self.wanted, ~self.wanted)
        )
        return hits, false

    def area(self, weights: Floats) -> float:
        hits, false = self.curve(weights)
        return float(np.trapezoid(hits / hits[-1], false / false[-1]))

    def within(self, weights: Floats, allowed: float) -> tuple[float, float]:
        """Return the most true positives within this many false ones, and the highest threshold for them."""
        hits, false = self.curve(weights)
        at = hits[false <= allowed + 1e-9].argmax()
        return float(hits[at]), float(self.thresholds[at])


def matched_recall(scores: Floats, wanted: Flags, flagged: Flags, resamples: int) -> dict[str, Any]:
    """Return the recall of `scores` within the false positives of `flagged`, and its lead over that one's.

    Each draw finds the other's false positives and the threshold again, so the intervals allow for both.
    """
    threshold = Roc(scores, wanted).within(np.ones(len(wanted)), (flagged & ~wanted).sum())[1]
    given = scores >= threshold
    recall, theirs = rate_of(given[wanted]), flagged[wanted].mean()
    # Eight made-up rows stand for what the sample may lack, such as any miss or any false positive.
    is_high, has_label, has_flag = np.indices((2, 2, 2)).reshape(3, -1).astype(bool)
    roc = Roc(
        np.append(scores, np.where(is_high, scores.max() + 1, scores.min() - 1)), np.append(wanted, has_label)
    )
    flags, draws = np.append(flagged, has_flag), []
    for weights in _weights(np.append(np.ones(len(wanted)), np.full(len(is_high), PRIOR)), resamples):
        hits = roc.within(weights, weights[flags & ~roc.wanted].sum())[0]
        draws.append(np.array([hits, hits - weights[flags & roc.wanted].sum()]) / weights[roc.wanted].sum())
    values = np.array([recall["value"], recall["value"] - theirs])
    low, high = np.quantile(draws, [RISK, 1 - RISK], axis=0)
    own, lead = np.stack([np.minimum(low, values), np.maximum(high, values)], 1).tolist()
    return {
        "recall": {**recall, "interval": own},
        "false_positive_rate": rate_of(given[~wanted]),
        "threshold": threshold if np.isfinite(threshold) else None,
        "difference": {"value": float(values[1]), "interval": lead},
    }


def area_under(scores: Floats, wanted: Flags, resamples: int) -> Estimate:
    """Estimate ROC AUC. All systems get the same draws of the same rows, which pairs them."""
    roc, ones = Roc(scores, wanted), np.ones(len(wanted))
    return Estimate(
        np.array(roc.area(ones)), np.array([roc.area(each) for each in _weights(ones, resamples)])
    )


def _weights(rows: Floats, resamples: int) -> Iterator[Floats]:
    """Yield the rows' weights in each draw of a Bayesian bootstrap, in which no class is ever empty."""
    rng = random_stream(0, "/roc")
    return (rng.standard_gamma(rows) for _ in range(resamples))
