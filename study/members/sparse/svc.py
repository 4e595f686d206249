"""A linear support vector classifier on tf-idf of words."""

from typing import Any

from pydantic import Field

from study.core.metrics import Floats, Ints
from study.members.base import Family
from study.members.sparse.tfidf import LinearMap, TfidfMember


class SvcFamily(Family):
    c: float = Field(1.0, gt=0)
    class_weights: bool = True

    def describe(self) -> str:
        return "tf-idf + SVC"


class Svc(TfidfMember[SvcFamily]):
    """An SVC whose margins serve as logits, so its decisions are kept and its probabilities uncalibrated."""

    family_type = SvcFamily
    analyzers = ("words",)

    def _solve(self, features: Any, targets: Ints, weights: Floats | None, seed: int) -> LinearMap:
        from sklearn.svm import LinearSVC

        balance = "balanced" if self.family.class_weights and weights is None else None
        model = LinearSVC(C=self.family.c, class_weight=balance, random_state=seed)
        model.fit(features, targets, weights)
        return model.coef_, model.intercept_
