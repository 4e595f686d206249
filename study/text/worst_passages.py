"""How the members of formats 3 to 7 pool a long post's passages. Exported models keep answering this way."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from study.core.metrics import Floats
from study.core.targets import Classes, LabelSets, Target
from study.text.passages import RULES, Passages

SHARPNESS = 2  # the power of the mean of odds
CHANCE = 0.2  # the probability that a post's highest harmless passage exceeds the correction for chance
FEWEST_TO_COMPARE = 8  # passages
TINY = 1e-7


@dataclass(frozen=True)
class WorstPassages(Passages):
    rule: str = "worst"
    by_odds: bool = False  # or else by `_corrected_max`, as in formats 3 and 4

    def pool(self, answers: Floats, target: Target) -> Floats:
        """Pool the passages so that the worst ones lead, for every label or class but the harmless one."""
        if len(answers) == 1 or (self.harmless is None and not target.multilabel):
            return np.asarray(answers.mean(0))
        if self.by_odds:
            powers = np.exp(SHARPNESS * log_odds(answers, self.harmless))
            return from_log_odds(np.log(powers.mean(0)) / SHARPNESS, self.harmless)
        if target.multilabel:
            return _corrected_max(answers)
        others = np.where(np.arange(target.size) == self.harmless, 0, answers + TINY)
        totals = others.sum(1)
        pooled = others[totals.argmax()] / totals.max() * _corrected_max(totals)
        pooled[self.harmless] = 1 - pooled.sum()
        return np.asarray(pooled)


def read_passages(fields: Passages | dict[str, Any] | None) -> Passages | None:
    """Build a member's passages from their stored fields, which name no rule before format 8."""
    if not isinstance(fields, dict):
        return fields
    return RULES.get(fields.get("rule", ""), WorstPassages)(**fields)


def log_odds(probabilities: Floats, harmless: int | None) -> Floats:
    """Return each class's log odds against the harmless one, or else each label's against its absence."""
    found = probabilities.astype(float)
    against = 1 - found if harmless is None else found[..., [harmless]]
    return np.asarray(np.log(found.clip(TINY) / against.clip(TINY)))


def from_log_odds(odds: Floats, harmless: int | None) -> Floats:
    size = odds.shape[-1]
    if harmless is None:
        return LabelSets(size).probabilities(odds)
    return Classes(size).probabilities(np.where(np.arange(size) == harmless, 0, odds))


def _corrected_max(probabilities: Floats) -> Floats:
    """Return the highest of the passages' probabilities, less what chance would give the highest of so many.

    A classifier that is wrong on one short post in ten would otherwise flag every long one. The post's other
    passages show how far a harmless one strays. If they all stay well under a half, nothing is taken off.
    """
    if len(probabilities) < FEWEST_TO_COMPARE:
        return np.asarray(probabilities.max(0))
    clipped = np.clip(probabilities.astype(float), TINY, 1 - TINY)
    odds = np.log(clipped / (1 - clipped))
    low, middle, high = np.quantile(odds, [NormalDist().cdf(-1), 0.5, 0.75], axis=0)
    by_chance = np.minimum(middle, 0) + (middle - low) * NormalDist().inv_cdf((1 - CHANCE) ** (1 / len(odds)))
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds.max(0) - np.maximum(by_chance, 0), high))))
