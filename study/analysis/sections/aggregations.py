"""Each aggregation's aggregators, and how they do against a soft vote of the members that feed them."""

from study.analysis.evidence import Evidence
from study.analysis.pool import stack
from study.analysis.results import AggregationResults, Estimated, SplitName
from study.analysis.sections.families import member_records
from study.analysis.stats.splits import Splits
from study.spec.model import Spec


def aggregations(spec: Spec, evidence: Evidence, splits: Splits) -> dict[str, AggregationResults]:
    return {
        name: {
            "settings": aggregation.model_dump(mode="json"),
            "members": member_records(evidence.aggregators.get(name, []), splits),
            "versus_soft": _versus_soft(name, aggregation.families, evidence, splits),
        }
        for name, aggregation in spec.aggregations.items()
    }


def _versus_soft(
    name: str, families: tuple[str, ...], evidence: Evidence, splits: Splits
) -> dict[SplitName, Estimated] | None:
    """Return each split's paired difference between the aggregators and their members' soft vote."""
    own = evidence.aggregators.get(name, [])
    indexes = {aggregator.index for aggregator in own}
    base_members = [
        member for family in families for member in evidence.bags.get(family, []) if member.index in indexes
    ]
    if not base_members:
        return None
    found = {}
    for side, split in splits.items():
        ours, vote = (
            split.paired.fixed(stack(bag, side)[:, split.rows].mean(0).argmax(-1))[split.metric]
            for bag in (own, base_members)
        )
        found[side] = (ours - vote).as_difference()
    return found
