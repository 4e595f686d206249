"""From probabilities to labels and review flags."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from study.core.metrics import Floats, Ints

Flags = NDArray[np.bool_]
TINY = 1e-12


class Decision(BaseModel):
    """The likeliest class, unless an operating point has set thresholds."""

    label: int | None = None  # the class that is given exactly when its probability reaches `threshold`
    threshold: float = 0.5
    review_below: float | None = None  # posts with a smaller margin go to a person

    def apply(self, probabilities: Floats) -> tuple[Ints, Flags | None]:
        flags = None if self.review_below is None else self.margins(probabilities) < self.review_below
        if self.label is None:
            return probabilities.argmax(-1), flags
        others = np.where(np.arange(probabilities.shape[1]) == self.label, -1, probabilities)
        return np.where(probabilities[:, self.label] >= self.threshold, self.label, others.argmax(-1)), flags

    def margins(self, probabilities: Floats) -> Floats:
        """How far each row is from getting another label."""
        if self.label is None:
            return _lead(probabilities)
        # As a share of the room on its side, or else a high threshold would make every such label look close.
        gap = probabilities[:, self.label] - self.threshold
        distance = abs(gap) / np.maximum(np.where(gap >= 0, 1 - self.threshold, self.threshold), TINY)
        among_others = _lead(np.delete(probabilities, self.label, 1))
        return np.asarray(np.where(gap >= 0, distance, np.minimum(distance, among_others)))


def _lead(probabilities: Floats) -> Floats:
    if probabilities.shape[1] < 2:
        return np.full(len(probabilities), np.inf)
    ranked = np.sort(probabilities)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
