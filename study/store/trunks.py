"""Shared trunks: their weights once in the store, and their states in a folder on each machine."""

import os
import shutil
from pathlib import Path

from study.members.kinds import KINDS
from study.plan.job import Job
from study.store.contract import Run, Store
from study.store.format import Artifact, Tag
from study.store.scratch import scratch_folder

KEPT = "STUDY_TRUNK_DIR"  # names a folder where states outlast the command


def find_trunk(store: Store, key: str) -> Run | None:
    runs = store.find({Tag.TRUNK_KEY: key, Tag.KEEPS: "weights"})
    return next(filter(store.files.is_intact, reversed(runs)), None)


def record_trunk(store: Store, job: Job, command: str) -> None:
    """Save the job's trunk in a run, once for all the tasks and studies that use it."""
    if not find_trunk(store, job.trunk_key):
        tags = {Tag.TRUNK_KEY: job.trunk_key, Tag.COMMAND: command, Tag.KEEPS: "weights"}
        run_id = store.start(f"trunk of {job.family.describe()}", store.folder(job.task), tags)
        with store.running(run_id), store.files.writing(run_id, Artifact.WEIGHTS) as folder:
            KINDS[job.family.kind].save_trunk(job.family.pinned(job.revision), folder)


def states_folder(command: str, job: Job) -> Path:
    """Return the folder where members share the job's states. It is private, as they derive from posts."""
    root = Path(os.environ.get(KEPT) or scratch_folder(command)).expanduser()
    root.mkdir(0o700, parents=True, exist_ok=True)
    return root / job.trunk_key


def delete_states(command: str) -> None:
    shutil.rmtree(scratch_folder(command), ignore_errors=True)
