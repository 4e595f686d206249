"""The contracts of combiners and postprocessors. A fitted one's fields are its whole state, as JSON."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.core.targets import Classes

MemberProbabilities = dict[str, Floats]  # by family, its members' probabilities as (members, rows, classes)
Members = dict[str, list[int]]  # by family, its members' indexes


class Combiner(BaseModel, ABC):
    """A way to merge members' probabilities. Specs import every kind, so heavy imports go inside `fit`."""

    title: ClassVar[str]
    per_bag: ClassVar[bool] = False  # unless families are listed: applied to each bag, or else to all at once
    between_families: ClassVar[bool] = False  # whether it is idle on one family, however large

    @classmethod
    @abstractmethod
    def fit(
        cls, bags: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        """Fit on the members' probabilities for labelled rows, whose `weights` have a mean of 1."""

    @abstractmethod
    def predict(self, bags: MemberProbabilities) -> Floats:
        """Return probabilities as (rows, classes), where no row depends on another."""

    def with_floor(self, floor: Mapping[str, float], bags: MemberProbabilities) -> Self:
        """Return the combiner with at least these shares of the weight for these families."""
        raise NotImplementedError

    def pruned(self, members: Members) -> tuple[Self, Members]:
        """Return the combiner without the members that have no weight, and the members that remain."""
        return self, members


class Vote(Combiner):
    """A combiner that learns nothing. Being a sum over members, it lets them be resampled cheaply."""

    @classmethod
    def fit(
        cls, bags: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        return cls()

    @abstractmethod
    def ballots(self, bags: MemberProbabilities) -> MemberProbabilities:
        """Return each member's share of the combined probabilities."""

    def predict(self, bags: MemberProbabilities) -> Floats:
        return np.asarray(sum(bag.sum(0) for bag in self.ballots(bags).values()))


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
    def fit_to(cls, probabilities: Floats, soft: SoftTargets, unlabelled: Floats) -> Self:
        known, targets, weights = by_class(probabilities, soft)
        return cls.fit(known, targets, unlabelled, weights)

    @abstractmethod
    def predict(self, probabilities: Floats) -> Floats: ...


def by_class(probabilities: Floats, soft: SoftTargets) -> tuple[Floats, Ints, Floats | None]:
    """Turn soft targets into weighted hard ones, by repeating a row for each class that has a share."""
    if soft.is_plain:
        return probabilities, soft.answers, None
    rows, classes, weights = soft.by_class(soft.importance(False))
    return probabilities[rows], classes, weights


def headcount(bags: MemberProbabilities) -> int:
    return sum(map(len, bags.values()))


def softmax(logits: Floats) -> Floats:
    return Classes(logits.shape[-1]).probabilities(logits)
