"""The review rules that labelled rows can support: for an error, a share of the posts, or a recall."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from study.analysis.selection.candidates import Candidate
from study.analysis.stats.thresholds import TradeOff
from study.core.metrics import Flags, Floats, Ints
from study.ensembles.decision import Decision, Review

EVERY_POST = 2.0  # as a chance or a probability, which none reaches


@dataclass(frozen=True)
class LabelledPredictions:
    """Labelled rows, with a system's probabilities for them."""

    probabilities: Floats
    truth: Ints
    always_reviewed: Flags  # however likely their answer is, as an unfamiliar post is
    decision: Decision

    @classmethod
    def of(cls, candidate: Candidate, split: str, rows: Ints | Flags | slice) -> Self:
        probabilities, truth = candidate.probabilities[split], candidate.data.targets(split)
        reviewed = candidate.reviewed_at_any_threshold(split)
        return cls(probabilities[rows], truth[rows], reviewed[rows], candidate.system.decision)

    @cached_property
    def answers(self) -> Ints:
        return self.decision.apply(self.probabilities)[0]

    @cached_property
    def right(self) -> Flags:
        return self.decision.target(self.probabilities.shape[1]).agree(self.answers, self.truth)

    @property
    def chances(self) -> Floats:
        return self.decision.chances(self.probabilities, self.answers)

    def of_label(self, label: int) -> TradeOff:
        """Rank the posts by their probability of one label."""
        wanted = self.decision.target(self.probabilities.shape[1]).indicators(self.truth)[:, label]
        return TradeOff.of(self.probabilities[:, label], wanted)

    @cached_property
    def of_errors(self) -> TradeOff:
        """Rank the posts that could be automatic by the chance that their answer is right."""
        free = ~self.always_reviewed | self.always_reviewed.all()
        return TradeOff.of(self.chances[free], self.right[free])

    def within_error(self, error: float) -> Review:
        """Return the rule that keeps the error within a bound, or that reviews all posts if none does."""
        found = self.of_errors.promising("accuracy", 1 - error)
        return Review(below=EVERY_POST if found is None else found)

    def within_share(self, share: float) -> Review:
        """Return the rule that reviews this share of the posts, counting those that go anyway."""
        ranked = np.sort(np.where(self.always_reviewed, 0, self.chances))
        return Review(below=float(ranked[int(share * len(ranked))]))

    def within_recall(self, label: int, recall: float) -> Review:
        """Return the band to review. It takes in any side whose target the rows can't support."""
        low = self.of_label(label).promising("recall", recall) or 0
        high = EVERY_POST if self.decision.label is None else self.decision.threshold
        return Review(label=label, band=(min(low, high), high))
