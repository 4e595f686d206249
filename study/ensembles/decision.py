"""From probabilities to labels and review flags."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Flags, Floats, Ints
from study.core.targets import Classes, LabelSets, Target

DecisionRule = Literal["likeliest", "balanced"] | float  # a number is the power of each class's rarity
POWER, MOST = 0.75, 5  # of a class's rarity under `balanced`, and what it may come to
TINY = 1e-12
BLUR = 0.35  # of the width that a density estimate would take
LOG_ODDS = np.arange(-14, 14, 0.05)  # the thresholds that are tried


class Review(BaseModel):
    """Which posts go to a person: those whose answer is unlikely, and those in a band of one label."""

    below: float = 0  # the chance that the answer is right. Above 1, every post goes
    label: int = 0
    band: tuple[float, float] = (0, 0)  # of that label's probability, without its upper end


class Decision(BaseModel):
    """The likeliest class, unless an operating point has set thresholds."""

    label: int | None = None  # the class that is given exactly when its probability reaches `threshold`
    threshold: float = 0.5
    review: Review | None = None
    review_below: float | None = None  # in formats up to 6: posts with a smaller margin go to a person

    @property
    def reviews(self) -> bool:
        return self.review is not None or self.review_below is not None

    def target(self, size: int) -> Target:
        return Classes(size)

    def usual(self, probabilities: Floats) -> Ints:
        """Return the answers without the operating point."""
        return np.asarray(self._weighed(probabilities).argmax(-1))

    def alone(self, bag: Floats) -> Ints:
        """Return each member's own answers."""
        return self.usual(bag)

    def _weighed(self, probabilities: Floats) -> Floats:
        """Return the scores whose largest gives the label."""
        return probabilities

    def apply(self, probabilities: Floats) -> tuple[Ints, Flags | None]:
        """Return the answers, and which posts go to a person if any can."""
        answers = self.usual(probabilities) if self.label is None else self._at_point(probabilities)
        if review := self.review:
            own, (low, high) = probabilities[:, review.label], review.band
            is_unlikely = self.chances(probabilities, answers) < review.below
            return answers, is_unlikely | (low <= own) & (own < high)
        return answers, None if self.review_below is None else self.margins(probabilities) < self.review_below

    def chances(self, probabilities: Floats, answers: Ints) -> Floats:
        """Return the probability that each answer is wholly right."""
        return np.take_along_axis(probabilities, answers[:, None], 1)[:, 0]

    def _at_point(self, probabilities: Floats) -> Ints:
        others = np.where(np.arange(probabilities.shape[1]) == self.label, -1, self._weighed(probabilities))
        return np.where(probabilities[:, self.label] >= self.threshold, self.label or 0, others.argmax(-1))

    def dissent(self, bag: Floats) -> Floats:
        """Return for each row the share of these members whose answer differs from the plurality's."""
        return np.asarray(1 - self._support(bag).max(-1))

    def _support(self, bag: Floats) -> Floats:
        return np.asarray(self.target(bag.shape[-1]).indicators(self.alone(bag)).mean(0))

    def margins(self, probabilities: Floats) -> Floats:
        """Return how far each row is from getting another label."""
        weighed = self._weighed(probabilities)
        if self.label is None:
            return _lead(weighed)
        own, among_others = probabilities[:, self.label], _lead(np.delete(weighed, self.label, 1))
        distance = _distance(own, self.threshold)
        return np.asarray(np.where(own >= self.threshold, distance, np.minimum(distance, among_others)))


class BalancedDecision(Decision):
    """A calibrated probability counts for more the rarer its class is, so shares matter little."""

    factors: list[float]  # by class

    @classmethod
    def fit(cls, targets: Ints, classes: int, rule: DecisionRule = "balanced") -> Self:
        """Weigh classes by their rarity. `balanced` gives a very rare one less, to limit false alarms."""
        sizes = np.bincount(targets, minlength=classes).clip(1)
        rarity = sizes.max() / sizes
        if not isinstance(rule, str):
            return cls(factors=(rarity**rule).tolist())
        return cls(factors=np.maximum(np.minimum(rarity**POWER, MOST), np.sqrt(rarity)).tolist())

    def alone(self, bag: Floats) -> Ints:
        """Return each member's likeliest class, as its probabilities already carry class weights."""
        return np.asarray(bag.argmax(-1))

    def _weighed(self, probabilities: Floats) -> Floats:
        weighed = probabilities * self.factors
        return np.asarray(weighed / weighed.sum(-1, keepdims=True))


class LabelDecision(Decision):
    """Every label whose probability reaches its own threshold. An operating point replaces one of them."""

    thresholds: list[float]

    @classmethod
    def fit(cls, probabilities: Floats, targets: Ints) -> Self:
        return cls(thresholds=list(map(_best_threshold, probabilities.T, targets.T.astype(bool))))

    def target(self, size: int) -> Target:
        return LabelSets(size)

    def usual(self, probabilities: Floats) -> Ints:
        return (probabilities >= self.thresholds).astype(np.int8)

    def _at_point(self, probabilities: Floats) -> Ints:
        return (probabilities >= self.served).astype(np.int8)

    def chances(self, probabilities: Floats, answers: Ints) -> Floats:
        return np.asarray(np.where(answers, probabilities, 1 - probabilities).prod(1))

    @property
    def served(self) -> list[float]:
        return [self.threshold if at == self.label else own for at, own in enumerate(self.thresholds)]

    def dissent(self, bag: Floats) -> Floats:
        """Return the share of members in the minority, on the label that divides them most."""
        return np.asarray(0.5 - abs(self._support(bag) - 0.5).min(-1))

    def margins(self, probabilities: Floats) -> Floats:
        return np.asarray(_distance(probabilities, np.array(self.served)).min(-1))


def _best_threshold(probabilities: Floats, wanted: Flags) -> float:
    """Maximise one label's F1. Rows are smoothed, or a rare label's threshold would chase single ones."""
    if wanted.all() or not wanted.any():
        return 0.5
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    odds = np.log(clipped / (1 - clipped))
    spread = np.sqrt((odds[wanted].var() * wanted.sum() + odds[~wanted].var()) / (wanted.sum() + 1))
    width = max(BLUR * spread * wanted.sum() ** -0.2, 0.05)
    passes = 0.5 + 0.5 * np.tanh((LOG_ODDS - LOG_ODDS[:, None]) / width)  # by threshold and log-odds
    places = np.searchsorted(LOG_ODDS, odds)
    hits, called = (passes @ np.bincount(places, rows, len(LOG_ODDS)) for rows in (wanted, None))
    scores = hits / (called + wanted.sum())
    best = LOG_ODDS[scores >= scores.max() - 1e-9].mean()
    return float(1 / (1 + np.exp(-best)))


def _distance(probabilities: Floats, threshold: Floats | float) -> Floats:
    """Return the distance from the threshold, as a share of the room on that side of it."""
    gap = probabilities - threshold
    return np.asarray(abs(gap) / np.maximum(np.where(gap >= 0, 1 - threshold, threshold), TINY))


def _lead(probabilities: Floats) -> Floats:
    if probabilities.shape[1] < 2:
        return np.full(len(probabilities), np.inf)
    ranked = np.sort(probabilities)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
