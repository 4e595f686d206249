"""Each family's settings and members, with those that learnt nothing flagged."""

import numpy as np
from numpy.typing import NDArray

from study.analysis.evidence import Evidence, Finished
from study.analysis.pool import stack
from study.analysis.scores import member_scores
from study.analysis.splits import Json, Split
from study.core.metrics import Floats, Ints, Metric, per_class
from study.core.targets import target_of

LEAST_SKILL = 0.05  # of the way from chance to perfect


def families(evidence: Evidence, splits: dict[str, Split], metric: Metric) -> dict[str, Json]:
    return {
        name: {
            "title": family.describe(),
            "settings": family.model_dump(mode="json"),
            "truncated": evidence.truncated.get(name),
            "members": member_records(evidence.bags.get(name, []), splits, metric),
        }
        for name, family in evidence.families.items()
    }


def member_records(bag: list[Finished], splits: dict[str, Split], metric: Metric) -> list[Json]:
    if not bag:
        return []
    scores = {name: member_scores(stack(bag, name), split, metric).tolist() for name, split in splits.items()}
    votes = stack(bag, "dev")
    guessing = collapsed(_answers(votes, splits["dev"]), splits["dev"].truth, votes.shape[-1]).tolist()
    return [
        {
            "index": member.index,
            "run_id": member.run_id,
            "dev": scores["dev"][place],
            "test": scores["test"][place] if "test" in scores else None,
            "collapsed": guessing[place],
            "train_seconds": member.metrics.get("train_seconds"),
        }
        for place, member in enumerate(bag)
    ]


def collapsed(predicted: Ints, truth: Ints, classes: int) -> NDArray[np.bool_]:
    """By mean recall, on which every way of guessing scores alike.

    Weighted F1 would flag members that class weights have only tilted towards the rare classes.
    """
    counts = target_of(truth, classes).counts(truth, predicted)
    counts = counts.reshape(
        *predicted.shape[: -truth.ndim], -1, *counts.shape[-2:]
    )  # a matrix for each choice
    present = counts.sum(-1) > 0
    options = present.sum(-1)
    skills = ((per_class(counts)[1] * present).sum(-1) - 1) / np.maximum(options - 1, 1)
    return np.asarray(skills.max(-1) <= LEAST_SKILL + 1e-12)


def _answers(bag: Floats, dev: Split) -> Ints:
    """A member that ranks a rare label well may never put it past a half, so its own mean is the bar."""
    return np.asarray(
        (bag > bag.mean(1, keepdims=True) + 0.05).astype(np.int8) if dev.target.several else bag.argmax(-1)
    )
