"""Getting an encoder's folder or a file of word vectors to workers that can't see the driver's disk."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from study.core.hashing import digest, top_files
from study.members.base import Family
from study.plan.job import Job
from study.store.contract import Store
from study.store.format import Artifact


def upload_pretrained(store: Store, job: Job) -> Job:
    """Upload the family's local files once, beside the task's rows, and return a job that points at them."""
    run_id, files = job.inputs.partition("/")[0], {}
    for setting in job.family.pretrained:
        source = Path(getattr(job.family, setting) or "")
        if source.is_absolute():  # else it is a name on the hub
            path = Artifact.PRETRAINED.format(key=digest(job.revision, source.name))
            files[setting] = f"{path}/{source.name}"
            with store.lock:
                if store.files.needs_writing(run_id, path):
                    with store.files.writing(run_id, path) as folder:
                        _copy(source, folder / source.name)
    return job.model_copy(update={"files": files})


def _copy(source: Path, target: Path) -> None:
    if source.is_file():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for file in top_files(source):
        shutil.copyfile(file, target / file.name)


@contextmanager
def local_family(store: Store, job: Job) -> Iterator[Family]:
    """Yield the job's family, pinned to the profiled revision and with local copies of any uploaded files."""
    with ExitStack() as stack:
        run = store.get(job.inputs.partition("/")[0])
        copies = {key: stack.enter_context(store.files.reading(run, path)) for key, path in job.files.items()}
        yield job.family.changed({key: str(copy) for key, copy in copies.items()}).pinned(job.revision)
