"""Each family's settings and members, with those that learnt nothing flagged."""

import numpy as np

from study.analysis.evidence import Evidence, Finished
from study.analysis.pool import stack
from study.analysis.splits import Json, Split
from study.core.metrics import Flags, Floats, Ints, Metric, per_class
from study.core.targets import Target, target_of

LEAST_SKILL = 0.05  # of the way from chance to perfect
LEAST_LIFT = 0.05  # of a probability over its own mean, which tells an opinion from a constant answer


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
    guessing = collapsed_members(bag, splits["dev"].truth)
    return [
        {
            "index": member.index,
            "run_id": member.run_id,
            "dev": scores["dev"][place],
            "test": scores["test"][place] if "test" in scores else None,
            "collapsed": member.index in guessing,
            "train_seconds": member.metrics.get("train_seconds"),
        }
        for place, member in enumerate(bag)
    ]


def member_scores(bag: Floats, split: Split, metric: Metric) -> Floats:
    return split.target.f1(split.target.counts(split.truth, split.target.likeliest(bag)), metric)


def skill(target: Target, counts: Floats) -> Floats:
    """How far mean recall is from chance to perfect, for the best of any several labels.

    Every way of guessing scores alike on it. Weighted F1 would punish members that class weights have only
    tilted towards the rare classes.
    """
    counts = counts if target.several else counts[..., None, :, :]  # a matrix for each choice
    present = counts.sum(-1) > 0
    skills = ((per_class(counts)[1] * present).sum(-1) - 1) / np.maximum(present.sum(-1) - 1, 1)
    return np.asarray(skills.max(-1))


def collapsed(predicted: Ints, truth: Ints, classes: int) -> Flags:
    """For any number of systems' answers. Rows that all have one label can't show it."""
    target = target_of(truth, classes)
    return np.asarray((skill(target, target.counts(truth, predicted)) <= LEAST_SKILL + 1e-12) & varies(truth))


def varies(truth: Ints) -> bool:
    return bool((truth != truth[0]).any())


def collapsed_members(bag: list[Finished], truth: Ints) -> set[int]:
    """Their indexes, by dev's labels.

    A member that ranks a rare label well may never make it the likeliest, so its own mean is a second bar.
    """
    if not bag:
        return set()
    votes = stack(bag, "dev")
    lifts = votes - votes.mean(1, keepdims=True)
    if truth.ndim > 1:
        readings = [(lifts > LEAST_LIFT).astype(np.int8)]
    else:
        readings = [
            votes.argmax(-1),
            np.where(lifts.max(-1) > LEAST_LIFT, lifts.argmax(-1), votes.argmax(-1)),
        ]
    guessing = collapsed(np.array(readings), truth, votes.shape[-1])
    return {member.index for member, guesses in zip(bag, guessing.T, strict=True) if guesses.all()}
