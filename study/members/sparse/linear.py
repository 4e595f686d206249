"""Logistic regression on tf-idf of character and word n-grams."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from study.core.metrics import Floats, Ints
from study.members.base import Family
from study.members.costs import Cost, Work, sample_sizes
from study.members.rows import Log, Profile, Rows, Seeds
from study.members.sparse.tfidf import TfidfMember
from study.text.passages import Passages

LONG_POST = 2000  # characters, which is what a cheaper form reads
FEWEST_ROWS = 500  # that one is cut down to


class LinearFamily(Family):
    optional = ("most_rows", "most_characters")
    is_baseline = True

    c: float = Field(4.0, gt=0)
    class_weights: bool = True
    most_rows: int | None = Field(None, ge=10)  # it fits on a sample, if train has more
    most_characters: int | None = Field(None, ge=10)  # that it reads of a post

    def describe(self) -> str:
        sample = f" on {self.most_rows:,} of the rows" if self.most_rows else ""
        start = f" (a post's first {self.most_characters:,} characters)" if self.most_characters else ""
        return f"tf-idf + logistic regression{sample}{start}"


class Linear(TfidfMember[LinearFamily]):
    family_type = LinearFamily

    @classmethod
    def cost(cls, family: LinearFamily, work: Work, profile: Profile, passages: Passages | None) -> Cost:
        return cls._timed_cost(family, work, passages, family.most_rows, family.most_characters)

    @classmethod
    def cheaper_forms(cls, family: LinearFamily, work: Work) -> Iterator[LinearFamily]:
        if work.characters[0].max() > LONG_POST and not family.most_characters:
            yield (family := family.changed({"most_characters": LONG_POST}))
        for rows in sample_sizes(work.rows(family.models(work.folds), family.most_rows), FEWEST_ROWS, 1):
            yield family.changed({"most_rows": rows})

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        super()._fit(train.sample(self.family.most_rows, seeds.split), holdout, seeds, log)

    def _solve(self, features: Any, targets: Ints, seed: int) -> tuple[Floats, Floats]:
        from sklearn.linear_model import LogisticRegression

        weights = "balanced" if self.family.class_weights else None
        model = LogisticRegression(C=self.family.c, class_weight=weights, max_iter=1000)
        if self.target.several:  # with a fit for each label, the dual solver saves minutes
            model.set_params(solver="liblinear", dual=True, intercept_scaling=3, tol=0.01, random_state=seed)
        model.fit(features, targets)
        return model.coef_, model.intercept_
