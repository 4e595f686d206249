"""Checking that the disk has room for the jobs that a study still lacks."""

import shutil

from rich.filesize import decimal

from study.core.errors import UserError
from study.plan.estimate import disk_bytes, planned_jobs
from study.plan.job import Job
from study.plan.plan import Plan
from study.store.contract import Store
from study.store.records import find_members


def check_room(store: Store, plans: list[Plan], stages: list[str]) -> None:
    """Refuse to start what the local disk can't hold. A server's disk is out of sight."""
    if store.is_remote:
        return
    needed = sum(disk_bytes(plan, jobs) for plan in plans for jobs in _missing_jobs(store, plan, stages))
    if needed > (free := shutil.disk_usage(store.home).free):
        raise UserError(
            f"This needs about {decimal(needed)} more, but {store.home} has {decimal(free)} free.\n"
            "See what `study prune` would free, train fewer members, or set `keep_weights: false`."
        )


def _missing_jobs(store: Store, plan: Plan, stages: list[str]) -> list[list[Job]]:
    planned = planned_jobs(plan)
    jobs = [job for stage in stages for job in planned[stage]]
    done = find_members(store, jobs)
    lacking = [job for job in jobs if job.key not in done]
    # A new model holds a copy of its members' weights.
    return [lacking, planned["bag"] if lacking and plan.spec.export and "refit" in stages else []]
