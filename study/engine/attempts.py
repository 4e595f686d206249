"""One try at a job is one run. This starts it, and tells from the earlier ones what may help."""

import json
from typing import NamedTuple

from study.engine.format import JOB_FORMAT, Artifact, Tag
from study.engine.job import Job
from study.engine.store import Run, Store

MOST_ATTEMPTS = 3
SHRINK = 4  # the micro-batch, after running out of memory


class Ticket(NamedTuple):
    """A job with its place in the store."""

    job: Job
    parent: str
    command: str


def attempts(store: Store, ticket: Ticket) -> list[Run]:
    """This command's tries at the job, oldest first."""
    return store.find(
        {Tag.MEMBER_KEY: ticket.job.key, Tag.COMMAND: ticket.command}, status=None, deleted=True
    )


def cause_of(error: BaseException, store: Store) -> str:
    """`memory` and `store` may pass. An `error` would only come again."""
    out_of_memory = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    if isinstance(error, MemoryError) or out_of_memory:
        return "memory"
    return "store" if isinstance(error, store.faults) else "error"


def start_attempt(store: Store, ticket: Ticket) -> str:
    """Create a run that holds all that a worker on any machine needs to train the job."""
    job = ticket.job
    tags = {
        Tag.MEMBER_KEY: job.key,
        Tag.WEIGHTS_KEY: job.weights_key,
        Tag.COMMAND: ticket.command,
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
    job = _lightened(job, attempts(store, ticket))
    run_id = store.start(f"{job.task} {job.family_name} {job.title}", ticket.parent, tags)
    settings = job.family.pinned(job.revision).model_dump(mode="json", exclude={"members"})
    seeds = {f"seed_{source}": seed for source, seed in job.seeds._asdict().items()}
    store.log_params(run_id, settings | seeds | {"replicate": job.replicate, "refit": "dev" in job.fits})
    record = json.dumps({"format": JOB_FORMAT, "job": job.model_dump(mode="json")}, indent=2)
    store.files.write_text(run_id, Artifact.JOB, record, checked=False)
    return run_id


def _lightened(job: Job, earlier: list[Run]) -> Job:
    """The kernel kills without a word when memory runs out, so a second silent death counts as that too."""
    causes = [run.data.tags.get(Tag.FAILURE, "crash") for run in earlier if run.info.status != "FINISHED"]
    times = causes.count("memory") + max(causes.count("crash") - 1, 0)
    if not times or not (tokens := job.family.recipe().get("micro_tokens")):
        return job
    return job.model_copy(
        update={"family": job.family.changed({"micro_tokens": tokens // SHRINK**times or 1})}
    )
