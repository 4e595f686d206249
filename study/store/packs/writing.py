"""Writing a store's finished members as files."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from study.plan.estimate import planned_jobs
from study.plan.job import Job
from study.plan.plan import Plan
from study.store.contract import Run, Store
from study.store.format import Artifact
from study.store.packs.file import SUFFIX, DamagedError, Header, Packed
from study.store.records import find_members


def portable_jobs(plan: Plan) -> list[Job]:
    """Those whose keys follow from the spec and the rows alone."""
    stages = planned_jobs(plan)
    return [*stages["bag"], *stages["ablate"], *stages["refit"]]


def pack_task(store: Store, plan: Plan, folder: Path) -> tuple[int, int]:
    """How many members it wrote, and how many the folder had already."""
    jobs = {job.key: job for job in portable_jobs(plan)}
    runs = find_members(store, jobs.values(), whole=False)
    paths = {key: folder / plan.name / _file_name(jobs[key]) for key in runs}
    # Other hardware gives a key slightly other probabilities, so a sound file is never written over.
    new = [key for key in runs if not _holds(paths[key], key)]
    for key in new:
        _packed(store, jobs[key], runs[key], paths[key]).write()
    return len(new), len(runs) - len(new)


def _file_name(job: Job) -> str:
    return "-".join([job.family_name, *re.findall(r"\w+", job.title), job.key[:8]]) + SUFFIX


def _holds(path: Path, key: str) -> bool:
    with suppress(DamagedError):
        return Packed.read(path).header.key == key
    return False


def _packed(store: Store, job: Job, run: Run, path: Path) -> Packed:
    with store.files.reading(run, Artifact.PREDICTIONS) as file, np.load(file) as stored:
        answers = {name: stored[name] for name in stored if {"dev", "test"} & set(re.split(r"[\W_]", name))}
    # Only numbers travel. The rows' ids are text, and the key vouches for their order.
    arrays = {name: values for name, values in answers.items() if values.dtype.kind in "biuf"}
    scores = {name: value for name, value in run.data.metrics.items() if name.startswith("dev_")}
    return Packed(path, Header.of(job).model_copy(update={"scores": scores}), arrays)
