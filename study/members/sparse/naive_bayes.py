"""Multinomial naive Bayes on tf-idf of words."""

from typing import Any

from pydantic import Field

from study.core.metrics import Floats, Ints
from study.members.base import Family
from study.members.rows import balanced_weights
from study.members.sparse.tfidf import LinearMap, TfidfMember


class NaiveBayesFamily(Family):
    alpha: float = Field(1.0, gt=0)
    class_weights: bool = True

    def describe(self) -> str:
        return "tf-idf + naive Bayes"


class NaiveBayes(TfidfMember[NaiveBayesFamily]):
    family_type = NaiveBayesFamily
    analyzers = ("words",)

    def _solve(self, features: Any, targets: Ints, weights: Floats | None, seed: int) -> LinearMap:
        from sklearn.naive_bayes import MultinomialNB

        if self.family.class_weights and weights is None:
            weights = balanced_weights(targets)
        model = MultinomialNB(alpha=self.family.alpha).fit(features, targets, weights)
        return model.feature_log_prob_, model.class_log_prior_
