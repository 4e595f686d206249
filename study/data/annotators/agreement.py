"""Inter-annotator agreement, which bounds the score that a model can be seen to reach."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from study.core.metrics import Floats
from study.core.rates import LEVEL, rate
from study.data.annotators.votes import VoteArrays, targets_from_counts

RESAMPLES = 200
FEWEST_POSTS = 10  # with two votes or more, below which no agreement is reported


def agreement(poll: VoteArrays) -> dict[str, Any]:
    """Return the agreement statistics, ready for JSON. The intervals bootstrap whole posts."""
    voted = poll.voters > 0
    compared = int((poll.voters > 1).sum()) if poll.is_counted else 0
    found = {
        "posts": int(voted.sum()),
        "votes": int(poll.amounts.sum()) if poll.is_counted else None,
        "compared": compared,
        "contested": int(poll.contested.sum()),
        "ties": int((voted & ~poll.majority().decided).sum()),
    }
    if compared < FEWEST_POSTS:
        return found | {"alpha": None, "ceiling": None, "annotators": []}
    return found | {"alpha": _bootstrap(alpha(poll), poll.size)} | _leave_one_out(poll)


def alpha(poll: VoteArrays) -> Callable[[Floats], float]:
    """Return Krippendorff's nominal alpha as a function of the posts' weights, pooled over labels."""
    pairable = poll.voters > 1
    voters, counts = poll.voters[pairable], poll.counts[pairable]

    def disagreements(counts: Floats, voters: Floats) -> Floats:
        """Count the pairs of votes that differ, with each vote's pairs counting as one."""
        pairs = (counts * (voters[..., None] - counts)).sum(-1)
        return np.asarray(pairs / (voters - 1))

    observed = disagreements(counts, voters)

    def weighted_alpha(repeats: Floats) -> float:
        weights = repeats[pairable]
        expected = disagreements(weights @ counts, np.asarray(weights @ voters)) if weights.any() else 0
        return float(1 - weights @ observed / expected) if expected else np.nan

    return weighted_alpha


def _leave_one_out(poll: VoteArrays) -> dict[str, Any]:
    """Score each vote as a model's answer is scored, against the majority of the post's other votes."""
    target, others = poll.target, poll.voters[poll.posts] - 1
    rest = targets_from_counts(poll.counts[poll.posts] - target.indicators(poll.answers), others, target)
    amounts = poll.amounts * (rest.decided & (others > 0))
    hits = amounts * target.agree(rest.answers, poll.answers)
    if not amounts.any():
        return {"ceiling": None, "annotators": []}

    def scorer(metric: Any) -> Callable[[Floats], float]:
        return lambda repeats: float(
            target.f1(target.counts(rest.answers, poll.answers, amounts * repeats[poll.posts]), metric)
        )

    ceiling = {metric: _bootstrap(scorer(metric), poll.size) for metric in target.metrics}
    tallies = pd.DataFrame({"votes": poll.amounts, "hits": hits, "rows": amounts}).groupby(poll.by).sum()
    annotators = [
        {"name": name, "votes": int(votes), "agrees": rate(right, rows)}
        for name, (votes, right, rows) in tallies.drop("", errors="ignore").iterrows()
        if rows
    ]
    # By the interval's upper end, so that someone with a few unlucky votes does not come first.
    annotators.sort(key=lambda each: each["agrees"]["interval"][1])
    return {
        "ceiling": ceiling | {"hits": int(hits.sum()), "votes": int(amounts.sum())},
        "annotators": annotators,
    }


def _bootstrap(measure: Callable[[Floats], float], posts: int) -> dict[str, Any] | None:
    if np.isnan(value := measure(np.ones(posts))):
        return None
    rng = np.random.default_rng(0)
    repeats = (np.bincount(rng.integers(posts, size=posts), minlength=posts) for _ in range(RESAMPLES))
    draws = [measure(each.astype(float)) for each in repeats]
    return {"value": value, "interval": np.nanquantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()}
