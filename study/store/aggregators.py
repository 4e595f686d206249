"""Finding the aggregators that a plan asks for."""

from dataclasses import dataclass

from study.core.hashing import digest
from study.plan.job import RECIPE_VERSION
from study.plan.plan import Plan
from study.store.contract import Run, Store
from study.store.format import Tag
from study.store.records import find_members


@dataclass(frozen=True)
class PlannedAggregator:
    index: int
    members: list[Run]  # one of each family
    key: str
    run: Run | None  # the aggregator's run, once it has finished


def planned_aggregators(store: Store, plan: Plan, name: str) -> list[PlannedAggregator]:
    """Return the aggregators whose members have finished. Retraining a member changes their key."""
    aggregation = plan.spec.aggregations[name]
    bags = [plan.bag(family) for family in aggregation.families]
    members = find_members(store, [job for bag in bags for job in bag])
    finished = {
        run.data.tags[Tag.AGGREGATOR_KEY]: run
        for run in store.find({Tag.AGGREGATES: plan.fingerprint})
        if store.files.is_intact(run)
    }
    planned = []
    for index, jobs in enumerate(zip(*bags, strict=False)):
        if all(job.key in members for job in jobs):
            runs = [members[job.key] for job in jobs]
            settings = aggregation.model_dump(exclude={"families"})
            key = digest(RECIPE_VERSION, [run.info.run_id for run in runs], settings, plan.task.metric)
            planned.append(PlannedAggregator(index, runs, key, finished.get(key)))
    return planned
