"""The weights and features in a store that no study's current spec can use."""

from typing import NamedTuple

from mlflow.entities import Run

from study.tracking.evidence import student_jobs
from study.tracking.plans import load_plans
from study.tracking.records import FEATURES, WEIGHTS, find_members
from study.tracking.store import Store
from study.tracking.tasks import stored_specs

PARTS = {"weights": WEIGHTS, "features": FEATURES}


class Spare(NamedTuple):
    run: Run
    part: str
    size: int


def spare_parts(store: Store) -> list[Spare]:
    """Those of members that failed, were deleted or superseded, or have settings that no task uses now."""
    runs = [run for run in store.find(status=None, deleted=True) if "study.member_key" in run.data.tags]
    needed: set[tuple[str, str]] = set()
    for plan in (plan for spec in stored_specs(store) for plan in load_plans(store, spec)):
        jobs = student_jobs(store, plan)
        for family in plan.families:
            jobs += plan.bag(family) + (plan.refit(family) if plan.spec.refit else [])
        found = find_members(store, jobs, whole=False)
        needed |= {
            (found[job.key].info.run_id, part) for job in jobs if job.key in found for part in job.keeps
        }
    return [
        Spare(run, part, size)
        for run in runs
        for part, path in PARTS.items()
        if run.info.status != "RUNNING" and (run.info.run_id, part) not in needed
        if (size := store.files.size(run, path))
    ]


def delete(store: Store, spare: Spare) -> None:
    """The run stays finished, with its predictions, and says that it no longer has this part."""
    run = store.client.get_run(spare.run.info.run_id)
    store.files.delete(run, PARTS[spare.part])
    if run.info.lifecycle_stage == "active":
        keeps = set(run.data.tags["study.keeps"].split(",")) - {spare.part}
        store.set_tags(run.info.run_id, {"study.keeps": ",".join(sorted(keeps))})
