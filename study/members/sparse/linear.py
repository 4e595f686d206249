"""Logistic regression on tf-idf of character and word n-grams."""

from typing import Any

from pydantic import Field

from study.core.metrics import Floats, Ints
from study.members.base import Family
from study.members.sparse.tfidf import TfidfMember


class LinearFamily(Family):
    c: float = Field(4.0, gt=0)
    class_weights: bool = True

    def describe(self) -> str:
        return "tf-idf + logistic regression"


class Linear(TfidfMember[LinearFamily]):
    family_type = LinearFamily

    def _solve(self, features: Any, targets: Ints, seed: int) -> tuple[Floats, Floats]:
        from sklearn.linear_model import LogisticRegression

        weights = "balanced" if self.family.class_weights else None
        model = LogisticRegression(C=self.family.c, class_weight=weights, max_iter=1000).fit(
            features, targets
        )
        return model.coef_, model.intercept_
