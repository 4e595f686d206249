"""What a task will cost, before anything trains."""

from typing import Any

import numpy as np

from study.plan.job import Job
from study.plan.plan import Plan

FEATURE_BYTES = 4 * 1024  # for a row, at the width of the largest usual encoder
RECORD_BYTES = 200_000  # a run's curves and log


def describe_families(plan: Plan) -> dict[str, Any]:
    truncated = plan.truncated()
    return {
        name: {
            "title": plan.families[name].describe(),
            "members": plan.families[name].members,
            "tokens": None
            if profile.lengths is None
            else {
                "median": float(np.median(profile.lengths)),
                "percentile_99_5": float(np.percentile(profile.lengths, 99.5)),
                "longest": int(profile.lengths.max()),
                "truncated_share": truncated[name],
                "unknown_share": profile.unknown_share,
            },
        }
        for name, profile in plan.profiles.items()
    }


def planned_jobs(plan: Plan) -> dict[str, list[Job]]:
    """List the most jobs that each stage may train. A search's and a student's are placeholders."""
    spec = plan.spec
    bags = {job.key: job for family in plan.families for job in plan.bag(family)}
    arms = {job.key: job for arm in plan.arms().values() for job in arm if job.key not in bags}
    return {
        "search": [
            plan.job(family, 0, keeps=())
            for family in plan.searched
            if family not in plan.outcomes
            for _ in range(plan.search.most_jobs)
        ],
        "bag": list(bags.values()),
        "ablate": list(arms.values()),
        "refit": [job for family in plan.families if spec.refit for job in plan.refit(family)],
        "distill": [plan.student("")] if spec.distill and spec.distill.family in plan.profiles else [],
    }


def estimate(plan: Plan) -> dict[str, Any]:
    """Return upper bounds on the members and the disk, since trials may be pruned and members reused."""
    stages = planned_jobs(plan)
    jobs = [job for stage in stages.values() for job in stage]
    exported = [
        *(stages["bag"] if plan.spec.export else []),
        *stages["distill"],
    ]  # a model holds its own copy
    return {
        "members": len(jobs),
        "members_by_stage": {stage: len(found) for stage, found in stages.items() if found},
        "disk_bytes": disk_bytes(plan, jobs) + disk_bytes(plan, exported),
    }


def disk_bytes(plan: Plan, jobs: list[Job]) -> int:
    trunks = {job.trunk_key: plan.profiles[job.family_name] for job in jobs if "weights" in job.keeps}
    return sum(_member_bytes(plan, job) for job in jobs) + sum(each.trunk_bytes for each in trunks.values())


def _member_bytes(plan: Plan, job: Job) -> int:
    rows = sum(map(len, plan.data.splits.values()))
    kept = {"weights": plan.profiles[job.family_name].weight_bytes, "features": rows * FEATURE_BYTES}
    return RECORD_BYTES + 4 * rows * len(plan.data.labels) + sum(kept[part] for part in job.keeps)
