"""The record that a member leaves in its run, and finding it again by key."""

import json
import time
from collections.abc import Iterable, Mapping

import numpy as np
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from study.analysis.evidence import Finished
from study.data.task import TaskData
from study.hashing import digest
from study.metrics import METRICS, Floats, Ints, score
from study.plan import Job
from study.tracking.store import FORMAT, Store

PREDICTIONS, FEATURES, WEIGHTS = "predictions.npz", "features.npz", "weights"
FLUSH_SECONDS = 2


class Curves:
    """Stepped metrics, sent to the store in batches."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.run_id, self.flushed = store, run_id, time.monotonic()
        self.points: list[tuple[str, float, int]] = []

    def add(self, step: int, metrics: dict[str, float]) -> None:
        self.points += [(name, value, step) for name, value in metrics.items()]
        if time.monotonic() > self.flushed + FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self.store.log_metrics(self.run_id, self.points)
        self.points, self.flushed = [], time.monotonic()


def start_member(store: Store, job: Job, task: Run) -> str:
    """Create a job's run, holding all that a worker on any machine needs to train it."""
    tags = {
        "study.member_key": job.key,
        "study.data": job.data,
        "study.task": job.task,
        "study.family": job.family_name,
        "study.stage": job.place[0].split()[0],
        "study.keeps": ",".join(sorted(job.keeps)),
        "study.task_run": task.info.run_id,
        "study.inputs": task.data.tags["study.inputs"],
        "mlflow.source.type": "PROJECT",
        "mlflow.source.name": "ensemble-study",
        "mlflow.project.entryPoint": "member",
    }
    if job.teacher:
        tags["study.teacher"] = job.teacher
    run_id = store.start(
        f"{job.task} {job.family_name} {job.title}", store.folder(job.task, *job.place), tags
    )
    settings = job.family.pinned(job.revision).model_dump(mode="json", exclude={"members"})
    seeds = {f"seed_{source}": seed for source, seed in job.seeds._asdict().items()}
    store.log_params(run_id, settings | seeds | {"replicate": job.replicate, "refit": job.refit})
    store.client.log_dict(run_id, {"format": FORMAT, "job": job.model_dump(mode="json")}, "job.json")
    return run_id


def find_members(store: Store, jobs: Iterable[Job], whole: bool = True) -> dict[str, Run]:
    """The newest finished run of each job that has one, by key.

    It must have kept all that the job keeps, unless `whole` is false and no run has.
    """
    wanted = {job.key: job for job in jobs}
    found, partial = {}, {}
    for data in {job.data for job in wanted.values()}:
        for run in store.find(data=data):
            if job := wanted.get(key := run.data.tags.get("study.member_key")):
                is_whole = job.keeps <= set(run.data.tags["study.keeps"].split(","))
                (found if is_whole else partial)[key] = run
    return found if whole else partial | found


def log_lesson(store: Store, job: Job, probabilities: Floats) -> None:
    """The teacher's answers for train and then for the unlabelled posts, in the run above the student's."""
    with store.writing(store.folder(job.task, *job.place), "lessons") as folder:
        np.save(folder / f"{job.lesson}.npy", probabilities.astype(np.float32), allow_pickle=False)


def read_lesson(store: Store, run: Run, job: Job) -> Floats:
    parent = store.client.get_run(run.data.tags["mlflow.parentRunId"])
    with store.reading(parent, f"lessons/{job.lesson}.npy") as file:
        return np.asarray(np.load(file))


def log_inputs(store: Store, run_id: str, task: str, data: TaskData, source: str) -> None:
    inputs = []
    for split, rows in data.splits.items():
        content = digest(data.texts(split))[:8]
        profile = json.dumps({"num_rows": len(rows)})
        uri = json.dumps({"uri": f"{source}/{split}.parquet"})
        dataset = Dataset(f"{task} {split}", content, "local", uri, profile=profile)
        inputs.append(DatasetInput(dataset, [InputTag("mlflow.data.context", split)]))
    with store.lock:  # MLflow registers a new dataset by reading and then writing
        store.client.log_inputs(run_id, inputs)


def log_predictions(
    store: Store,
    run_id: str,
    data: TaskData,
    probabilities: Mapping[str, Floats],
    held_ids: Iterable[str] = (),
) -> None:
    """Probabilities with their row ids and label names, and the dev scores. Test labels are not read."""
    ids = {split: list(rows["id"]) for split, rows in data.splits.items()} | {"holdout": list(held_ids)}
    arrays: dict[str, Floats | Ints] = {"format": np.array(FORMAT), "labels": np.array(data.labels)}
    for split, values in probabilities.items():
        if not np.isfinite(values).all():
            raise FloatingPointError(f"The probabilities for {split} are not finite.")
        arrays |= {split: values, f"{split}_ids": np.array(ids[split], str)}
    with store.writing(run_id) as folder:
        np.savez_compressed(folder / PREDICTIONS, allow_pickle=False, **arrays)
    if "dev" in probabilities:
        scores = {metric: score(data.targets("dev"), probabilities["dev"], metric) for metric in METRICS}
        store.log_metrics(run_id, [(f"dev_{metric}", value, 0) for metric, value in scores.items()])


def log_features(store: Store, run_id: str, features: Mapping[str, Floats]) -> None:
    with store.writing(run_id) as folder:
        np.savez(folder / FEATURES, allow_pickle=False, format=FORMAT, **features)


def read_arrays(store: Store, run: Run, name: str, splits: Iterable[str]) -> dict[str, Floats]:
    with store.reading(run, name) as file, np.load(file) as arrays:
        return {split: arrays[split] for split in splits if split in arrays}


def read_finished(store: Store, run: Run, index: int) -> Finished:
    return Finished(
        index, run.info.run_id, read_arrays(store, run, PREDICTIONS, ("dev", "test")), run.data.metrics
    )
