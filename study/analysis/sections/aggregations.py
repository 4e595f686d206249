"""Each aggregation's aggregators, and how they do against a soft vote of the members that feed them."""

from study.analysis.evidence import Evidence
from study.analysis.pool import stack
from study.analysis.selection.members import member_records
from study.analysis.stats.splits import Json, Splits
from study.spec.model import Spec


def aggregations(spec: Spec, evidence: Evidence, splits: Splits) -> dict[str, Json]:
    return {
        name: {
            "settings": aggregation.model_dump(mode="json"),
            "members": member_records(evidence.aggregators.get(name, []), splits),
            "versus_soft": _versus_soft(name, aggregation.families, evidence, splits),
        }
        for name, aggregation in spec.aggregations.items()
    }


def _versus_soft(name: str, families: tuple[str, ...], evidence: Evidence, splits: Splits) -> Json | None:
    """Paired over the rows, by split."""
    own = evidence.aggregators.get(name, [])
    indexes = {aggregator.index for aggregator in own}
    beneath = [
        member for family in families for member in evidence.bags.get(family, []) if member.index in indexes
    ]
    if not beneath:
        return None
    found: Json = {}
    for side, split in splits.items():
        ours, vote = (
            split.estimate(stack(bag, side)[:, split.rows].mean(0).argmax(-1)) for bag in (own, beneath)
        )
        found[side] = (ours - vote).as_difference()
    return found
