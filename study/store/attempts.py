"""Attempts at a job. Each is one run, and the earlier ones' failures decide how the next one starts."""

import json
from typing import NamedTuple

from study.plan.job import Job
from study.store.contract import Run, Store
from study.store.format import JOB_FORMAT, Artifact, Tag

MOST_ATTEMPTS = 3
SHRINK = 4  # divides the micro-batch after each out-of-memory failure


class Submission(NamedTuple):
    """A job with its place in the store."""

    job: Job
    parent: str
    command: str


def attempts(store: Store, submission: Submission) -> list[Run]:
    """Return this command's attempts at the job, oldest first."""
    tags = {Tag.MEMBER_KEY: submission.job.key, Tag.COMMAND: submission.command}
    return store.find(tags, status=None, deleted=True)


def cause_of(error: BaseException, store: Store) -> str:
    """Classify a failure as `memory` or `store`, which may pass, or as an `error`, which would recur."""
    out_of_memory = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    if isinstance(error, MemoryError) or out_of_memory:
        return "memory"
    return "store" if isinstance(error, store.faults) else "error"


def start_attempt(store: Store, submission: Submission) -> str:
    """Create a run that holds all that a worker on any machine needs to train the job."""
    job = submission.job
    tags = {
        Tag.MEMBER_KEY: job.key,
        Tag.WEIGHTS_KEY: job.weights_key,
        Tag.COMMAND: submission.command,
        Tag.DATA: job.data,
        Tag.TASK: job.task,
        Tag.FAMILY: job.family_name,
        Tag.STAGE: job.place[0].split()[0],
        Tag.KEEPS: ",".join(sorted(job.keeps)),
        "mlflow.source.type": "PROJECT",
        "mlflow.source.name": "ensemble-study",
        "mlflow.project.entryPoint": "member",
    }
    tags |= {f"study.{tag}": value for tag, value in job.tags.items()}
    job = _reduce_memory(job, attempts(store, submission))
    run_id = store.start(f"{job.task} {job.family_name} {job.title}", submission.parent, tags)
    settings = job.family.pinned(job.revision).model_dump(mode="json", exclude={"members"})
    seeds = {f"seed_{source}": seed for source, seed in job.seeds._asdict().items()}
    store.log_params(run_id, settings | seeds | {"replicate": job.replicate, "refit": "dev" in job.fits})
    record = json.dumps({"format": JOB_FORMAT, "job": job.model_dump(mode="json")}, indent=2)
    store.files.write_text(run_id, Artifact.JOB, record, checked=False)
    return run_id


def _reduce_memory(job: Job, earlier: list[Run]) -> Job:
    """Shrink the job after out-of-memory failures. The kernel kills silently, so a second crash counts."""
    causes = [run.data.tags.get(Tag.FAILURE, "crash") for run in earlier if run.info.status != "FINISHED"]
    times = causes.count("memory") + max(causes.count("crash") - 1, 0)
    return job.model_copy(update={"family": job.family.in_less_memory(SHRINK**times)}) if times else job
