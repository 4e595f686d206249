"""Each family's settings and members, with those that learnt nothing flagged."""

import numpy as np

from study.analysis.evidence import Evidence, Finished
from study.analysis.pool import stack
from study.analysis.scores import member_scores
from study.analysis.splits import Json, Split
from study.metrics import Metric, confusion, f1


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
    floor = guessing_score(splits["dev"], metric)
    return [
        {
            "index": member.index,
            "run_id": member.run_id,
            "dev": scores["dev"][place],
            "test": scores["test"][place] if "test" in scores else None,
            "collapsed": scores["dev"][place] <= floor,
            "train_seconds": member.metrics.get("train_seconds"),
        }
        for place, member in enumerate(bag)
    ]


def guessing_score(split: Split, metric: Metric) -> float:
    """The score of always guessing the commonest class, which no other constant guess beats."""
    guesses = np.full_like(split.truth, np.bincount(split.truth).argmax())
    return float(f1(confusion(split.truth, guesses, split.by_row.classes), metric))
