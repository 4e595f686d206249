"""Which posts a system decides alone: the rule that dev supports, and how the automatic part fares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from study.analysis.results import SplitName
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import Json, Splits
from study.analysis.stats.thresholds import TradeOff
from study.core.metrics import Flags, Floats, Ints
from study.core.rates import rate
from study.ensembles.decision import Decision, Review

EVERY_POST = 2.0  # as a chance or a probability, which none reaches
ERRORS = (0.01, 0.02, 0.05, 0.1, 0.2)  # that a report offers


@dataclass(frozen=True)
class Answered:
    """Labelled rows, with a system's probabilities for them."""

    probabilities: Floats
    truth: Ints
    always_reviewed: Flags  # however likely their answer is, as an unfamiliar post is
    decision: Decision

    @classmethod
    def of(cls, candidate: Candidate, split: str, rows: Ints | Flags | slice) -> Self:
        probabilities, truth = candidate.probabilities[split], candidate.data.targets(split)
        unfamiliar = candidate.unfamiliar.get(split, np.zeros(len(truth), bool))
        return cls(probabilities[rows], truth[rows], unfamiliar[rows], candidate.system.decision)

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
        wanted = self.decision.target(self.probabilities.shape[1]).indicators(self.truth)[:, label]
        return TradeOff.of(self.probabilities[:, label], wanted)

    @cached_property
    def of_errors(self) -> TradeOff:
        """Rank the posts that could be automatic by the chance that their answer is right."""
        free = ~self.always_reviewed | self.always_reviewed.all()
        return TradeOff.of(self.chances[free], self.right[free])

    def within_error(self, error: float) -> Review:
        """If the rows can promise it of no posts, all go to a person."""
        found = self.of_errors.promising("accuracy", 1 - error)
        return Review(below=EVERY_POST if found is None else found)

    def within_share(self, share: float) -> Review:
        """Send this share of the posts to review. Those that go anyway count towards it."""
        ranked = np.sort(np.where(self.always_reviewed, 0, self.chances))
        return Review(below=float(ranked[int(share * len(ranked))]))

    def within_recall(self, label: int, recall: float) -> Review:
        """A person takes over on any side whose promise the rows can't support."""
        low = self.of_label(label).promising("recall", recall) or 0
        high = EVERY_POST if self.decision.label is None else self.decision.threshold
        return Review(label=label, band=(min(low, high), high))


def automatic_part(reviewed: Flags, right: Flags, has_label: Flags, got_label: Flags) -> Json:
    """How large it is, how often it is wrong, and how many of one label's posts it lets through."""
    kept = ~reviewed
    return {
        "automatic": rate(kept.sum(), len(kept)),
        "error": rate((kept & ~right).sum(), kept.sum()),
        "missed": rate((kept & has_label & ~got_label).sum(), has_label.sum()),
    }


def routes(candidate: Candidate, splits: Splits) -> Json:
    """Error against the share that is automatic, and the share at which dev would promise some errors."""
    answered = {name: Answered.of(candidate, name, split.rows) for name, split in splits.items()}

    def curve(rows: Answered) -> Json:
        trade = rows.of_errors
        return trade.curve(automatic=trade.flagged / len(rows.truth), error=1 - trade.values("accuracy"))

    def outcome(name: SplitName, review: Review) -> Json:
        rows, known = answered[name], candidate.checked(name)[splits[name].rows]
        kept = known & (rows.chances >= review.below) & ~candidate.always_reviewed(name)[splits[name].rows]
        return {
            "automatic": rate(kept.sum(), known.sum()),
            "error": rate((kept & ~rows.right).sum(), kept.sum()),
        }

    reviews = {error: answered["dev"].within_error(error) for error in ERRORS}
    return {
        "curves": {name: curve(rows) for name, rows in answered.items()},
        "options": [
            {"error": error} | {name: outcome(name, review) for name in answered}
            for error, review in reviews.items()
        ],
    }


def review_shares(candidate: Candidate, splits: Splits) -> Json | None:
    """Count the checked posts that go to review, and those among them that have a flagged passage."""

    def shares(name: str, rows: Ints | slice) -> Json:
        flags = {"reviewed": candidate.reviewed(name), "flagged_passage": candidate.has_flagged_passage(name)}
        known = candidate.checked(name)[rows]
        return {key: rate(np.asarray(each)[rows][known].sum(), known.sum()) for key, each in flags.items()}

    return {
        name: shares(name, each.rows) for name, each in splits.items() if name in candidate.passages
    } or None


def unfamiliar_shares(candidate: Candidate, splits: Splits) -> Json | None:
    if not candidate.unfamiliar:
        return None
    flags = {name: candidate.unfamiliar[name][split.rows] for name, split in splits.items()}
    return {name: rate(each.sum(), len(each)) for name, each in flags.items()}
