"""One class's trade between precision and recall, and what the rows can promise of either."""

import math
from dataclasses import dataclass
from typing import Literal, Self, cast

import numpy as np

from study.analysis.results import Lines, Rate, Shortfall
from study.core.metrics import Flags, Floats, Ints
from study.core.rates import RISK, exact_interval, lower_bound, rate

Promised = Literal["precision", "recall", "accuracy"]  # the last is the precision of "the answer is right"
# The chance that each bound may fail. Recall only rises as the threshold falls. The others are tried at every
# threshold, and a lucky run of posts could pass for a good one. docs/results/routing.md measures these.
RISKS: dict[Promised, float] = {"recall": RISK, "accuracy": 0.01, "precision": 0.005}
CURVE_POINTS = 200
MOST_GROWTH = 1000  # times the rows, past which no advice is of use
MOST_ROWS = 100_000  # likewise, of a sample to label


@dataclass(frozen=True)
class TradeOff:
    """Counts at each threshold, from high to low. Each lies halfway between two distinct probabilities."""

    thresholds: Floats
    flagged: Ints
    hits: Ints

    @classmethod
    def of(cls, probabilities: Floats, wanted: Flags) -> Self:
        order = np.argsort(-probabilities)
        ranked, hits = probabilities[order], np.cumsum(wanted[order].astype(int))
        lower = np.append(ranked[1:], -1)
        ends = np.flatnonzero(ranked > lower)
        halfway = (ranked[ends] + np.maximum(lower[ends], 0)) / 2
        # Between neighbouring floats, halfway may round down onto the probability that must stay out.
        return cls(np.where(halfway > lower[ends], halfway, ranked[ends]), ends + 1, hits[ends])

    def rows(self, measure: Promised) -> Ints:
        """Return the measure's denominator at each threshold."""
        return np.full_like(self.hits, max(self.hits[-1], 1)) if measure == "recall" else self.flagged

    def values(self, measure: Promised) -> Floats:
        return self.hits / self.rows(measure)

    def promising(self, measure: Promised, target: float) -> float | None:
        """Return the threshold where the measure's lower bound meets the target and the other is best."""
        met = np.flatnonzero(lower_bound(self.hits, self.rows(measure), RISKS[measure]) >= target)
        other = self.values("precision" if measure == "recall" else "recall")
        return float(self.thresholds[met[other[met].argmax()]]) if len(met) else None

    def shortfall(self, measure: Promised, target: float) -> Shortfall:
        """Return the nearest miss of a target that no threshold meets, and the rows that it would take."""
        rows, above, risk = self.rows(measure), self.values(measure) > target, RISKS[measure]
        bounds = lower_bound(self.hits, rows, risk)
        at = int((bounds + above).argmax())
        growth = np.geomspace(1, MOST_GROWTH, 500)
        enough = growth[lower_bound(growth * self.hits[at], growth * rows[at], risk) >= target]
        return {
            "nearest": cast(Rate, rate(self.hits[at], rows[at], risk)) if self.hits[-1] else None,
            "level": 1 - 2 * risk,
            "more_rows": math.ceil((enough[0] - 1) * self.flagged[-1]) if len(enough) else None,
            "fewest": fewest_rows(measure, target),
        }

    def curve(self, **lines: Floats) -> Lines:
        """Thin lines that have a value for each threshold to few enough points to draw."""
        places = np.unique(np.linspace(0, len(self.hits) - 1, CURVE_POINTS).astype(int))
        return {name: line[places].tolist() for name, line in lines.items()}


def rows_to_settle(share: float, target: float) -> int | None:
    """Return about how many rows with this share would have an exact interval that leaves out the target."""
    rows = np.geomspace(1, MOST_ROWS, 1000)
    low, high = exact_interval(share * rows, rows).T
    enough = rows[(low > target) | (high < target)]
    return math.ceil(enough[0]) if len(enough) else None


def fewest_rows(measure: Promised, target: float) -> int | None:
    """Return how many rows, all of them right, can show the target rate. None can show 100%."""
    return math.ceil(math.log(RISKS[measure]) / math.log(target)) if target < 1 else None
