"""What a system makes of its members' probes: which posts are unfamiliar, and which only name a group."""

from collections.abc import Collection
from typing import Self

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Flags, Floats
from study.ensembles.discount import lowered
from study.members.probes import IDENTITY, NOVELTY

WORDS = 0.5  # the weight of tf-idf's unknown terms, against all the encoders'. Many are only rare names

Readings = dict[str, Floats]  # by family, the mean of its members' as (posts, probes)


class Novelty(BaseModel):
    """A weighted sum of the families' distances, each in standard deviations from dev's mean."""

    means: dict[str, float]
    slopes: dict[str, float]  # a family's weight over its deviation
    threshold: float = 0

    @classmethod
    def fit(cls, dev: Readings, encoders: Collection[str], share: float) -> Self:
        """A post like dev's lies above the threshold with at most this chance, however few dev's are."""
        distances = {family: readings[:, NOVELTY] for family, readings in dev.items()}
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

    def scores(self, readings: Readings) -> Floats:
        return np.asarray(
            sum((readings[name][:, NOVELTY] - mean) * self.slopes[name] for name, mean in self.means.items())
        )

    def flags(self, readings: Readings) -> Flags:
        return self.scores(readings) > self.threshold


class IdentityDiscount(BaseModel):
    """It lowers the odds of abuse for a post that these families' probes take for a harmless mention."""

    harmless: int
    families: list[str]
    strength: float  # of the probes' mean log-odds, where those are above 0

    def apply(self, probabilities: Floats, readings: Readings) -> Floats:
        odds = np.mean([readings[family][:, IDENTITY] for family in self.families], 0)
        found, is_mention = probabilities.copy(), odds > 0
        found[is_mention] = lowered(found[is_mention], self.strength * odds[is_mention, None], self.harmless)
        return found
