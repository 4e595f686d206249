"""Recording packed members in a store, as finished runs that kept no weights."""

import uuid
from dataclasses import replace

import numpy as np

from study.data.task import TaskData
from study.plan.job import Job
from study.store.attempts import Submission, start_attempt
from study.store.bag_scores import log_bag_scores
from study.store.contract import Store
from study.store.format import FORMAT, Artifact, Tag
from study.store.packs.file import Packed
from study.store.packs.matching import Match
from study.store.records import find_members
from study.store.tasks import record_task


def unpack_task(store: Store, matched: Match) -> int:
    """Record the task's rows and the members that the store lacks, and return how many those were."""
    plan = matched.plan
    plan = replace(plan, inputs=record_task(store, plan.spec, plan.name, plan.inputs))
    # Outside the lock, which `folder` must take second.
    parents = {job.key: store.folder(job.task, *job.place) for job, _ in matched.members}
    command = uuid.uuid4().hex  # it has no run, so the next command settles whatever a kill leaves
    with store.lock:
        found = find_members(store, [job for job, _ in matched.members], whole=False)
        new = [(job, file) for job, file in matched.members if job.key not in found]
        for job, file in new:
            bare = job.model_copy(update={"keeps": frozenset(), "inputs": plan.inputs.location})
            with store.running(start_attempt(store, Submission(bare, parents[job.key], command))) as run_id:
                _record(store, run_id, job, file, plan.data)
    log_bag_scores(store, plan)
    return len(new)


def _record(store: Store, run_id: str, job: Job, file: Packed, data: TaskData) -> None:
    splits = job.part_of(data).splits
    ids = {f"{split}_ids": np.array(splits[split]["id"], str) for split in splits if split in file.arrays}
    arrays = file.arrays | ids | {"format": np.array(FORMAT), "labels": np.array(data.labels)}
    with store.files.writing(run_id) as folder:
        np.savez_compressed(folder / Artifact.PREDICTIONS, allow_pickle=False, **arrays)
    store.set_tags(run_id, {Tag.UNPACKED: file.path.name})
    store.log_metrics(run_id, [(name, value, 0) for name, value in file.header.scores.items()])
