"""Each row's few classes that could win a vote, so that resampled bags needn't sum all of the classes."""

from typing import NamedTuple, Self

import numpy as np

from study.core.metrics import Floats, Ints
from study.core.targets import Classes, Target

LONGEST = 12  # classes. It changes no answer unless more than these are put above a row's winner


class Shortlist(NamedTuple):
    probabilities: Floats  # (members, rows, listed classes)
    target: Target  # over the listed classes
    classes: Ints | None = None  # (rows, listed classes), unless all are listed

    @classmethod
    def of(cls, probabilities: Floats, target: Target) -> Self:
        """List the classes that some member ranks above the whole vote's winner, as no other can win."""
        if target.multilabel or target.size <= LONGEST:
            return cls(probabilities, target)
        winners = probabilities.sum(0).argmax(-1)[:, None]
        leads = (probabilities - np.take_along_axis(probabilities, winners[None], -1)).max(0)
        np.put_along_axis(leads, winners, np.inf, -1)
        classes = np.sort(np.argsort(-leads, kind="stable")[:, :LONGEST])  # so that a tie goes as it did
        return cls(np.take_along_axis(probabilities, classes[None], -1), Classes(LONGEST), classes)

    def answers(self, listed: Ints) -> Ints:
        """Map positions in the shortlist, as (..., rows), back to classes."""
        return listed if self.classes is None else self.classes[np.arange(len(self.classes)), listed]
