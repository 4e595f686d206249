"""Novelty detection: whether the members' probes find a post unfamiliar."""

from collections.abc import Collection
from typing import Self

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Flags, Floats
from study.members.probes import NOVELTY

WORDS = 0.5  # the weight of tf-idf's unknown terms, against all the encoders'. Many are only rare names

ProbeScores = dict[str, Floats]  # by family, the mean of its members' as (posts, probes)


class Novelty(BaseModel):
    """A weighted sum of the families' distances, each in standard deviations from dev's mean."""

    means: dict[str, float]
    slopes: dict[str, float]  # a family's weight over its deviation
    threshold: float = 0

    @classmethod
    def fit(cls, dev: ProbeScores, encoders: Collection[str], share: float) -> Self:
        """Set a conformal threshold, which a post like dev's exceeds with a chance of at most `share`."""
        distances = {family: probe_scores[:, NOVELTY] for family, probe_scores in dev.items()}
        count = sum(family in encoders for family in dev)

        def weight(family: str) -> float:
            return 1 / count if family in encoders else WORDS / (len(dev) - count)

        novelty = cls(
            means={family: each.mean() for family, each in distances.items()},
            slopes={family: weight(family) / max(each.std(), 1e-4) for family, each in distances.items()},
        )
        ranked = np.sort(novelty.scores(dev))[::-1]
        novelty.threshold = float(ranked[max(int(share * (len(ranked) + 1)) - 1, 0)]) + 1e-4
        return novelty

    def scores(self, probe_scores: ProbeScores) -> Floats:
        return np.asarray(
            sum(
                (probe_scores[name][:, NOVELTY] - mean) * self.slopes[name]
                for name, mean in self.means.items()
            )
        )

    def flags(self, probe_scores: ProbeScores) -> Flags:
        return self.scores(probe_scores) > self.threshold
