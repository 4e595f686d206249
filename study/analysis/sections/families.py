"""Each family's settings, and its members' scores."""

from study.analysis.evidence import Evidence, MemberResult
from study.analysis.pool import stack
from study.analysis.results import FamilyResults, MemberRecord
from study.analysis.selection.collapse import collapsed_members
from study.analysis.stats.splits import Splits


def families(evidence: Evidence, splits: Splits) -> dict[str, FamilyResults]:
    return {
        name: {
            "title": family.describe(),
            "settings": family.model_dump(mode="json") | family.recipe(),
            "truncated": evidence.truncated.get(name),
            "members": member_records(evidence.bags.get(name, []), splits),
        }
        for name, family in evidence.families.items()
    }


def member_records(bag: list[MemberResult], splits: Splits) -> list[MemberRecord]:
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
