"""Whether a model's answers to new posts are like its answers to dev. It needs no label."""

from statistics import NormalDist
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from study.analysis.stats.splits import Json
from study.core.metrics import Flags, Floats
from study.core.rates import rate

FEWEST_POSTS = 50  # on either side, below which nothing is concluded
SHARES_ALARM, FLAG_ALARM = 0.03, 0.01  # the chances of a false alarm: for all labels, and for each flag
# Dev's answers may come from out-of-fold models, and new posts' from the served one. These standard
# deviations allow for that, in arcsine units, where 0.025 is a point at a share of a fifth. Each fine-tune
# has its own bias.
SLACK, FINE_TUNE_SLACK = 0.025, 0.15


class Traffic(BaseModel):
    """Counts of a model's answers to distinct posts. A flag that the model lacks has None."""

    posts: int
    labels: list[int]
    unfamiliar: int | None
    reviewed: int | None
    checked: int | None = None  # the denominator of `reviewed`, if that is from a sample

    @classmethod
    def of(cls, given: Flags, unfamiliar: Flags | None, review: Flags | None) -> Self:
        """Count the answers, which are `given` as (posts, labels), and the flags."""
        flags = {"unfamiliar": unfamiliar, "reviewed": review}
        counts = {name: None if each is None else int(each.sum()) for name, each in flags.items()}
        return cls(
            posts=len(given),
            labels=given.sum(0).tolist(),
            checked=None if review is None else len(review),
            **counts,
        )


class Promise(BaseModel):
    """The targets of an operating point that dev supports."""

    label: int | None = None
    precision: float | None = None
    recall: float | None = None
    error: float | None = None


def drift(
    dev: Traffic, new: Traffic, labels: tuple[str, ...], promise: Promise | None, retrained_share: float = 0
) -> Json:
    """Test whether the labels' and flags' shares differ from dev's. With too few posts, a finding is None.

    `retrained_share` is the vote's weight on fine-tunes other than those that answered dev.
    """
    is_enough = min(dev.posts, new.posts) >= FEWEST_POSTS
    slack = float(np.hypot(SLACK, retrained_share * FINE_TUNE_SLACK))
    z_scores = _z_scores(new.labels, new.posts, dev.labels, dev.posts, slack)
    tests = 1 if len(labels) == 2 and sum(dev.labels) == dev.posts else len(labels)
    moved = (abs(z_scores) > _critical(SHARES_ALARM / 2 / tests)) & is_enough

    def flag(before: int | None, rows: int, now: int | None, slack: float) -> Json | None:
        if before is None or now is None:
            return None
        has_risen = _z_scores(now, new.posts, before, rows, slack) > _critical(FLAG_ALARM)
        shares = {"dev": rate(before, rows), "new": rate(now, new.posts)}
        return shares | {"has_risen": bool(has_risen) if is_enough else None}

    flags = {
        "unfamiliar": flag(dev.unfamiliar, dev.posts, new.unfamiliar, SLACK),
        "review": flag(dev.reviewed, dev.checked or dev.posts, new.reviewed, slack),
    }
    risen = [name for name, each in flags.items() if each and each["has_risen"]]
    doubts = [*(["shares"] if promise and _breaks(promise, moved, z_scores) else []), *risen]
    return {
        "drift": bool(moved.any() or risen) if is_enough else None,
        "posts": new.posts,
        "dev_posts": dev.posts,
        "fewest_posts": FEWEST_POSTS,
        "labels": [
            {
                "label": labels[at],
                "dev": rate(dev.labels[at], dev.posts),
                "new": rate(new.labels[at], new.posts),
                "has_moved": bool(moved[at]) if is_enough else None,
            }
            for at in np.lexsort((-z_scores, -abs(z_scores).round(9)))
        ],
        **flags,
        "promise": promise
        and promise.model_dump()
        | {
            "label": None if promise.label is None else labels[promise.label],
            "is_trusted": not doubts if is_enough else None,
            "doubts": doubts,
        },
    }


def _breaks(promise: Promise, moved: Flags, z_scores: Floats) -> bool:
    """Return whether the moved shares can break a promise. Recall ignores them; precision gains by a rise."""
    if not moved.any() or not (promise.error or promise.precision):
        return False
    only_rose = promise.label is not None and len(z_scores) == 2 and z_scores[promise.label] > 0
    return bool(promise.error) or not only_rose


def _z_scores(hits: Any, rows: int, earlier_hits: Any, earlier_rows: int, slack: float) -> Floats:
    """Return the difference of two shares in standard errors, after the variance-stabilising arcsine."""

    def angle(hits: Any, rows: int) -> Floats:
        return np.asarray(2 * np.arcsin(np.sqrt((np.asarray(hits) + 3 / 8) / (rows + 3 / 4))))

    error = np.sqrt(1 / (rows + 0.5) + 1 / (earlier_rows + 0.5) + slack**2)
    return np.asarray((angle(hits, rows) - angle(earlier_hits, earlier_rows)) / error)


def _critical(chance: float) -> float:
    return NormalDist().inv_cdf(1 - chance)
