"""Among many classes, a row's vote is between a few, so a thousand bags needn't each add up all of them."""

from typing import NamedTuple, Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.core.targets import Classes, Target

LONGEST = 12  # classes. It changes no answer unless more than these are put above a row's winner


class Shortlist(NamedTuple):
    votes: Floats  # (members, rows, listed classes)
    target: Target  # of those votes
    classes: Ints | None = None  # (rows, listed classes), unless all are listed

    @classmethod
    def of(cls, votes: Floats, target: Target) -> Self:
        """A class that no member puts above the whole vote's winner can't win any part of the vote."""
        if target.multilabel or target.size <= LONGEST:
            return cls(votes, target)
        winners = votes.sum(0).argmax(-1)[:, None]
        leads = (votes - np.take_along_axis(votes, winners[None], -1)).max(0)
        np.put_along_axis(leads, winners, np.inf, -1)
        classes = np.sort(np.argsort(-leads, kind="stable")[:, :LONGEST])  # so that a tie goes as it did
        return cls(np.take_along_axis(votes, classes[None], -1), Classes(LONGEST), classes)

    def answers(self, listed: Ints) -> Ints:
        """From places in the list, as (..., rows)."""
        return listed if self.classes is None else self.classes[np.arange(len(self.classes)), listed]
