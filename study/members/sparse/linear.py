"""Logistic regression on tf-idf of character and word n-grams."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from study.core.metrics import Floats, Ints
from study.core.soft_targets import SoftTargets
from study.members.base import Family
from study.members.costs import Cost, Workload, sample_sizes
from study.members.learning import SHARES, nested_parts
from study.members.rows import Log, Profile, Rows, Seeds
from study.members.sparse import costs
from study.members.sparse.descent import descend
from study.members.sparse.tfidf import LinearMap, TfidfMember, has_words
from study.text import normalize
from study.text.passages import Passages

QUICK = {"solver": "adagrad", "most_megabytes": 20}  # for any number of rows and classes
BYTES_PER_TERM, BYTES_PER_WEIGHT = 24, 4  # the first are its spelling and its idf
LONG_POSTS = 2000, 500  # the characters of a post that cheaper forms read
CURVE_SECONDS = 3.5  # that a member's learning curve may take, by `costs` and so on any machine
FEWEST_ROWS = 500  # that a cheaper form is cut down to


class LinearFamily(Family):
    optional = ("solver", "most_megabytes", "most_rows", "most_characters")
    is_baseline = True

    c: float = Field(4.0, gt=0)
    class_weights: bool = True
    solver: Literal["lbfgs", "adagrad"] = "lbfgs"
    most_megabytes: float | None = Field(None, gt=0)  # of a saved model, roughly. The rarest terms go
    most_rows: int | None = Field(None, ge=10)  # it fits on a sample, if train has more
    most_characters: int | None = Field(None, ge=10)  # that it reads of a post

    def describe(self) -> str:
        sample = f" on {self.most_rows:,} of the rows" if self.most_rows else ""
        start = f" (a post's first {self.most_characters:,} characters)" if self.most_characters else ""
        return f"tf-idf + logistic regression{sample}{start}"

    def most_terms(self, classes: int) -> int | None:
        size = BYTES_PER_TERM + BYTES_PER_WEIGHT * classes
        return math.ceil(self.most_megabytes * 1e6 / size) if self.most_megabytes else None


class Linear(TfidfMember[LinearFamily]):
    family_type = LinearFamily

    @classmethod
    def cost(cls, family: LinearFamily, work: Workload, profile: Profile, passages: Passages | None) -> Cost:
        models, target = family.models(work.folds), work.target
        most = family.most_characters or math.inf
        train, others = (float(np.minimum(each, most).sum()) for each in work.characters)
        rows = work.rows(models, family.most_rows)
        size = costs.Size.of(rows, train * rows / len(work.train), family.most_terms(target.size))
        solving = costs.adagrad if family.solver == "adagrad" else costs.exact
        answered = work.answered(models, train, others) * (2 if passages else 1)
        seconds = costs.counting(size) + solving(size, target) + costs.answering(answered, target)
        return Cost(work.speeds.slowness * seconds)

    @classmethod
    def cheaper_forms(cls, family: LinearFamily, work: Workload) -> Iterator[LinearFamily]:
        """Yield the quick solver first, and only then forms that read fewer characters or rows."""
        quick = family.changed(QUICK | family.model_dump(include={"most_megabytes"}, exclude_none=True))
        if quick != family:
            yield (family := quick)
        for most in LONG_POSTS:
            if min(work.characters[0].max(), family.most_characters or math.inf) > most:
                yield (family := family.changed({"most_characters": most}))
        for rows in sample_sizes(family.served_rows(work, family.most_rows), FEWEST_ROWS, 1):
            yield family.changed({"most_rows": rows})

    @property
    def _most_terms(self) -> int | None:
        return self.family.most_terms(self.classes)

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        super()._fit(train.sample(self.family.most_rows, seeds.split), holdout, seeds, log)

    def with_fewer_rows(self, rows: Rows, texts: Sequence[str], seeds: Seeds, models: int) -> Floats | None:
        """Fit the learning curve in the quick form, on small tables only, as each fit rereads its posts."""
        family = self.family.changed(QUICK | {"holdout": 0, "bootstrap": False, "most_rows": None})
        family = family.changed({"class_weights": family.class_weights or self.target.multilabel})
        characters, terms = sum(map(len, rows.texts)), family.most_terms(self.classes)
        sizes = [costs.Size.of(math.ceil(share * len(rows)), share * characters, terms) for share in SHARES]
        seconds = sum(costs.counting(size) + costs.adagrad(size, self.target) for size in sizes)
        seconds += len(SHARES) * costs.answering(sum(map(len, texts)), self.target)
        parts = [rows.take(part) for part in nested_parts(self.target.strata(rows.targets), seeds.split)]
        if models * seconds > CURVE_SECONDS or not has_words(normalize(parts[0].texts, family.normalize)):
            return None
        member, answers = Linear(family, self.classes).for_task(self.target), []
        for part in parts:
            member.fit(part, seeds)
            answers.append(member.predict(texts).probabilities)
        return np.stack(answers, 1)

    def _regress(self, features: Any, soft_targets: SoftTargets, seed: int) -> LinearMap:
        if self.family.solver != "adagrad":
            return super()._regress(features, soft_targets, seed)
        return descend(features, soft_targets, self.target, self.family.c, self.family.class_weights, seed)

    def _solve(self, features: Any, targets: Ints, weights: Floats | None, seed: int) -> LinearMap:
        from sklearn.linear_model import LogisticRegression

        balance = "balanced" if self.family.class_weights and weights is None else None
        model = LogisticRegression(C=self.family.c, class_weight=balance, max_iter=1000)
        if self.target.multilabel:  # with a fit for each label, the dual solver saves minutes
            model.set_params(solver="liblinear", dual=True, intercept_scaling=3, tol=0.01, random_state=seed)
        model.fit(features, targets, weights)
        return model.coef_, model.intercept_
