"""Each family's settings and members, with those that learnt nothing flagged."""

import numpy as np

from study.analysis.evidence import Evidence, MemberResult
from study.analysis.pool import stack
from study.analysis.stats.splits import Json, Splits
from study.analysis.stats.totals import Totals
from study.core.metrics import Flags, Ints
from study.core.targets import target_of

LEAST_SKILL = 0.05  # of the way from chance to perfect
LEAST_LIFT = 0.05  # of a probability over its own mean, which tells an opinion from a constant answer


def families(evidence: Evidence, splits: Splits) -> dict[str, Json]:
    return {
        name: {
            "title": family.describe(),
            "settings": family.model_dump(mode="json") | family.recipe(),
            "truncated": evidence.truncated.get(name),
            "members": member_records(evidence.bags.get(name, []), splits),
        }
        for name, family in evidence.families.items()
    }


def member_records(bag: list[MemberResult], splits: Splits) -> list[Json]:
    if not bag:
        return []
    scores = {
        name: split.score(split.target.likeliest(stack(bag, name)[:, split.rows]))
        for name, split in splits.items()
    }
    guessing = collapsed_members(bag, splits["dev"].truth)
    return [
        {
            "index": member.index,
            "run_id": member.run_id,
            "dev": float(scores["dev"][place]),
            "test": float(scores["test"][place]) if "test" in scores else None,
            "collapsed": member.index in guessing,
            "train_seconds": member.metrics.get("train_seconds"),
            "steps": round(member.metrics["steps"]) if "steps" in member.metrics else None,
        }
        for place, member in enumerate(bag)
    ]


def collapsed(predicted: Ints, truth: Ints, classes: int) -> Flags:
    """For any number of systems' answers. Rows that all have one label can't show it."""
    target = target_of(truth, classes)
    skill = Totals.of(target, truth, predicted).skill(target.multilabel)
    return np.asarray((skill <= LEAST_SKILL + 1e-12) & varies(truth))


def varies(truth: Ints) -> bool:
    return bool((truth != truth[0]).any())


def collapsed_members(bag: list[MemberResult], truth: Ints) -> set[int]:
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
        likeliest = votes.argmax(-1)
        readings = [likeliest, np.where(lifts.max(-1) > LEAST_LIFT, lifts.argmax(-1), likeliest)]
    guessing = collapsed(np.array(readings), truth, votes.shape[-1])
    return {member.index for member, guesses in zip(bag, guessing.T, strict=True) if guesses.all()}
