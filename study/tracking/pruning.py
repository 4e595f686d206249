"""The weights and features in a store that no study's current spec can use."""

from typing import NamedTuple

from mlflow.entities import Run

from study.engine.evidence import student_jobs
from study.engine.format import Artifact, Tag
from study.engine.records import find_members
from study.engine.tasks import stored_specs
from study.engine.trunks import find_trunk
from study.engine.tuning import load_plans
from study.tracking.store import MlflowStore

PARTS = {"weights": Artifact.WEIGHTS, "features": Artifact.FEATURES}


class Spare(NamedTuple):
    run: Run
    part: str
    size: int


def spare_parts(store: MlflowStore) -> list[Spare]:
    """Those of members and trunks that failed, were deleted or superseded, or that no task uses now."""
    runs = [run for run in store.find(status=None, deleted=True) if Tag.KEEPS in run.data.tags]
    needed: set[tuple[str, str]] = set()
    for plan in (plan for spec in stored_specs(store) for plan in load_plans(store, spec)):
        jobs = student_jobs(store, plan)
        for family in plan.families:
            jobs += plan.bag(family) + (plan.refit(family) if plan.spec.refit else [])
        found = find_members(store, jobs, whole=False)
        needed |= {
            (found[job.key].info.run_id, part) for job in jobs if job.key in found for part in job.keeps
        }
        trunks = (find_trunk(store, key) for key in {job.trunk_key for job in jobs if "weights" in job.keeps})
        needed |= {(trunk.info.run_id, "weights") for trunk in trunks if trunk}
    return [
        Spare(run, part, size)
        for run in runs
        for part, path in PARTS.items()
        if run.info.status != "RUNNING" and (run.info.run_id, part) not in needed
        if (size := store.files.size(run, path))
    ]


def delete(store: MlflowStore, spare: Spare) -> None:
    """The run stays finished, with its predictions, and says that it no longer has this part."""
    run = store.get(spare.run.info.run_id)
    store.files.delete(run, PARTS[spare.part])
    if run.info.lifecycle_stage == "active":
        keeps = set(run.data.tags[Tag.KEEPS].split(",")) - {spare.part}
        store.set_tags(run.info.run_id, {Tag.KEEPS: ",".join(sorted(keeps))})
