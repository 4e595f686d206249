"""Writing a store's finished members, and its searches, as files."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from study.data.identity import SENTENCES
from study.plan.estimate import planned_jobs
from study.plan.job import Job
from study.plan.plan import Plan
from study.search.trials import ended_by_slot
from study.store.contract import Run, Store
from study.store.format import Artifact
from study.store.packs import searches
from study.store.packs.file import CURVE, SUFFIX, DamagedError, Header, Packed, Summary
from study.store.packs.searches import Contents, PackedSearch, PackedTrial
from study.store.records import find_members
from study.store.searches import StoredSearch

ReadCurve = Callable[[str, str], dict[int, float]]  # a metric by step, from a run's id and its name


def portable_jobs(plan: Plan) -> list[Job]:
    """Return the jobs whose keys follow from the spec and the rows alone."""
    stages = planned_jobs(plan)
    return [*stages["bag"], *stages["ablate"], *stages["refit"]]


def pack_task(store: Store, plan: Plan, folder: Path, read_curve: ReadCurve) -> tuple[int, int]:
    """Pack a task's members. Return how many were written, and how many the folder had already."""
    jobs = {job.key: job for job in portable_jobs(plan)}
    runs = find_members(store, jobs.values(), whole=False)
    paths = {key: folder / plan.name / _file_name(jobs[key]) for key in runs}
    # Other hardware gives a key slightly other probabilities, so a sound file is never written over.
    new = [key for key in runs if not _holds(paths[key], key)]
    for key in new:
        _pack_member(store, jobs[key], runs[key], paths[key], read_curve).write()
    return len(new), len(runs) - len(new)


def pack_search(store: Store, plan: Plan, family: str, folder: Path) -> tuple[int, bool]:
    """Pack a search if the store is ahead of the file. Return how many trials ended, and if it wrote."""
    search = StoredSearch(store, plan, family)
    if not (trials := search.trials()):
        return 0, False
    runs = find_members(store, search.jobs(trials))
    contents = Contents(
        key=search.key,
        start=Header.of(plan.job(family, 0, family=plan.task.families[family])),
        asked=search_settings(plan),
        budget=plan.search.trials,
        trials=list(map(PackedTrial.of, trials)),
        members={key: Summary.among(runs[key].data.metrics) for key in sorted(runs)},
        outcome=plan.outcomes.get(family),
    )
    path = folder / plan.name / f"{searches.PREFIX}{family}-{search.key[:8]}{searches.SUFFIX}"
    is_new = True
    with suppress(DamagedError):
        is_new = _progress(PackedSearch.read(path).contents) < _progress(contents)
    if is_new:
        PackedSearch(path, contents).write()
    return len(ended_by_slot(trials)), is_new


def search_settings(plan: Plan) -> dict[str, Any]:
    return plan.search.model_dump(mode="json", exclude={"family", "trials"}) | {"metric": plan.task.metric}


def _progress(contents: Contents) -> set[str | int]:
    """Return a search's members, its ended slots, and a mark for each slot that an outcome covers."""
    slots = ended_by_slot([trial.frozen() for trial in contents.trials])
    covered = range(contents.budget if contents.outcome else 0)
    return {*contents.members, *slots, *(f"concluded {slot}" for slot in covered)}


def _file_name(job: Job) -> str:
    return "-".join([job.family_name, *re.findall(r"\w+", job.title), job.key[:8]]) + SUFFIX


def _holds(path: Path, key: str) -> bool:
    with suppress(DamagedError):
        return Packed.read(path).header.key == key
    return False


def _pack_member(store: Store, job: Job, run: Run, path: Path, read_curve: ReadCurve) -> Packed:
    with store.files.reading(run, Artifact.PREDICTIONS) as file, np.load(file) as stored:
        splits = {"dev", "test", SENTENCES}
        answers = {name: stored[name] for name in stored if splits & set(re.split(r"[\W_]", name))}
    # Only numbers travel. The rows' ids are text, and the key vouches for their order.
    arrays = {name: values for name, values in answers.items() if values.dtype.kind in "biuf"}
    curves = {name: read_curve(run.info.run_id, name) for name in run.data.metrics if re.match(CURVE, name)}
    metrics = dict(Summary.among(run.data.metrics)) | {"curves": curves}
    return Packed(path, Header.of(job).model_copy(update=metrics), arrays)
