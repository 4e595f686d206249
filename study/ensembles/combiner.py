"""The contracts of combiners and steps. A fitted one's fields are its whole state, as plain JSON."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.core.targets import Classes

MemberProbabilities = dict[str, Floats]  # by family, its members' probabilities as (members, rows, classes)
Members = dict[str, list[int]]  # by family, its members' indexes


class Combiner(BaseModel, ABC):
    """Its module imports heavy libraries only inside `fit`, because reading a spec imports every kind."""

    title: ClassVar[str]
    per_bag: ClassVar[bool] = False  # unless families are listed: applied to each bag, or else to all at once
    between_families: ClassVar[bool] = False  # whether it is idle on one family, however large

    @classmethod
    @abstractmethod
    def fit(
        cls, votes: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        """Any `weights` are the rows', and their mean is 1."""

    @abstractmethod
    def predict(self, votes: MemberProbabilities) -> Floats:
        """Probabilities as (rows, classes). A row's depend on no other row."""

    def pruned(self, members: Members) -> tuple[Self, Members]:
        """The same combiner over only the members that it listens to, and those members."""
        return self, members


class Vote(Combiner):
    """A combiner that learns nothing. Being a sum over members, it lets them be resampled cheaply."""

    @classmethod
    def fit(
        cls, votes: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        return cls()

    @abstractmethod
    def ballots(self, votes: MemberProbabilities) -> MemberProbabilities:
        """What each member adds to the result."""

    def predict(self, votes: MemberProbabilities) -> Floats:
        return np.asarray(sum(bag.sum(0) for bag in self.ballots(votes).values()))


class Postprocessor(BaseModel, ABC):
    """A correction of a combiner's probabilities."""

    title: ClassVar[str]
    transductive: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ()  # steps that must come first

    @classmethod
    @abstractmethod
    def fit(
        cls, probabilities: Floats, targets: Ints, unlabelled: Floats, weights: Floats | None = None
    ) -> Self: ...

    @classmethod
    def fit_to(cls, probabilities: Floats, truth: SoftTargets, unlabelled: Floats) -> Self:
        known, targets, weights = by_class(probabilities, truth)
        return cls.fit(known, targets, unlabelled, weights)

    @abstractmethod
    def predict(self, probabilities: Floats) -> Floats: ...


def by_class(probabilities: Floats, truth: SoftTargets) -> tuple[Floats, Ints, Floats | None]:
    """Each row once for each class that has a share of it, with that class and a weight."""
    if truth.is_plain:
        return probabilities, truth.answers, None
    rows, classes, weights = truth.by_class(truth.importance(False))
    return probabilities[rows], classes, weights


def headcount(votes: MemberProbabilities) -> int:
    return sum(map(len, votes.values()))


def softmax(logits: Floats) -> Floats:
    return Classes(logits.shape[-1]).probabilities(logits)
