"""The record that a member leaves in its run, and finding it again by key."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.passage_sample import PASSAGES
from study.core.errors import UserError
from study.core.metrics import Floats, Ints
from study.data.disguised import DISGUISED
from study.data.identity import SENTENCES
from study.data.task import TaskData
from study.members.learning import LEARNING
from study.plan.job import Job
from study.store.contract import Run, Store
from study.store.format import FORMAT, JOB_FORMAT, Artifact, Tag

FLUSH_SECONDS = 2
ANSWERED = ("dev", "test", DISGUISED, SENTENCES, LEARNING, *PASSAGES.values())
PROBE_SUFFIX = "_readings"  # ends the name of the array of a split's probe scores


class Curves:
    """Stepped metrics, sent to the store in batches."""

    def __init__(self, store: Store, run_id: str, stopping: threading.Event | None = None) -> None:
        self.store, self.run_id, self.stopping, self.flushed = store, run_id, stopping, time.monotonic()
        self.points: list[tuple[str, float, int]] = []

    def add(self, step: int, metrics: dict[str, float]) -> None:
        if self.stopping and self.stopping.is_set():  # a signal reaches only the main thread
            raise KeyboardInterrupt
        self.points += [(name, value, step) for name, value in metrics.items()]
        if time.monotonic() > self.flushed + FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self.store.log_metrics(self.run_id, self.points)
        self.points, self.flushed = [], time.monotonic()


def find_members(store: Store, jobs: Iterable[Job], whole: bool = True) -> dict[str, Run]:
    """Return the newest finished, intact run of each job that has one, by key.

    It must have kept all that the job keeps, unless `whole` is false and no run has.
    """
    jobs = list(jobs)
    runs = defaultdict(list)
    for data in {job.data for job in jobs}:
        for run in store.find({Tag.DATA: data}):
            runs[run.data.tags[Tag.MEMBER_KEY]].append(run)
    found = {job.key: _newest_usable(store, job, runs[job.key], whole) for job in jobs}
    return {key: run for key, run in found.items() if run}


def find_member(store: Store, job: Job) -> Run | None:
    return _newest_usable(store, job, store.find({Tag.MEMBER_KEY: job.key}), whole=True)


def find_same_weights(store: Store, run: Run) -> Run | None:
    """Find a finished member that has the weights which this one would train, but had other test posts."""
    tags = run.data.tags
    for donor in reversed(store.find({Tag.WEIGHTS_KEY: tags["study.weights_key"]})):
        differs = donor.data.tags[Tag.DATA] != tags[Tag.DATA]
        if differs and "weights" in donor.data.tags[Tag.KEEPS] and store.files.is_intact(donor):
            return donor
    return None


def _newest_usable(store: Store, job: Job, runs: list[Run], whole: bool) -> Run | None:
    for run in reversed(runs):
        if job.keeps <= set(run.data.tags[Tag.KEEPS].split(",")) and store.files.is_intact(run):
            return run
    with_predictions = (run for run in reversed(runs) if store.files.is_intact(run, Artifact.PREDICTIONS))
    return None if whole else next(with_predictions, None)


def read_job(store: Store, run: Run) -> Job:
    record = store.files.read_json(run, Artifact.JOB)
    if record["format"] > JOB_FORMAT:
        raise UserError(f'The run "{run.info.run_name}" is from a later release. Upgrade to read it.')
    return Job.model_validate(record["job"])


def is_outdated(store: Store, run: Run) -> bool:
    """Return whether a member was trained before format 8, and so must be upgraded to join a new model."""
    return bool(store.files.read_json(run, Artifact.JOB)["format"] < 8)


def log_soft_labels(store: Store, job: Job, probabilities: Floats) -> None:
    """Log the teacher's probabilities for train and the unlabelled posts, in the student's parent run."""
    path = Artifact.SOFT_LABELS.format(key=job.targets)
    with store.files.writing(store.folder(job.task, *job.place), path) as folder:
        np.save(folder / Artifact.PROBABILITIES, probabilities.astype(np.float32), allow_pickle=False)


def read_soft_labels(store: Store, run: Run, job: Job) -> Floats:
    parent = store.get(run.data.tags[Tag.PARENT])
    with store.files.reading(parent, Artifact.SOFT_LABELS.format(key=job.targets)) as folder:
        return np.asarray(np.load(folder / Artifact.PROBABILITIES))


def log_predictions(
    store: Store,
    run_id: str,
    data: TaskData,
    probabilities: Mapping[str, Floats],
    held_ids: Iterable[str] = (),
    probe_scores: Mapping[str, Floats] = {},
) -> None:
    """Log probabilities with their row ids and label names, and the dev scores. Test labels are not read."""
    ids = {split: list(rows["id"]) for split, rows in data.splits.items()} | {"holdout": list(held_ids)}
    arrays: dict[str, Floats | Ints] = {"format": np.array(FORMAT), "labels": np.array(data.labels)}
    for split, values in probabilities.items():
        if not np.isfinite(values).all():
            raise FloatingPointError(f"The probabilities for {split} are not finite.")
        arrays |= {split: values, f"{split}_ids": np.array(ids[split], str)}
    arrays |= {split + PROBE_SUFFIX: values.astype(np.float32) for split, values in probe_scores.items()}
    with store.files.writing(run_id) as folder:
        np.savez_compressed(folder / Artifact.PREDICTIONS, allow_pickle=False, **arrays)
    if "dev" in probabilities:
        target, y_true = data.target, data.targets("dev")
        scores = {metric: target.score(y_true, probabilities["dev"], metric) for metric in target.metrics}
        store.log_metrics(run_id, [(f"dev_{metric}", value, 0) for metric, value in scores.items()])


def log_features(store: Store, run_id: str, features: Mapping[str, Floats]) -> None:
    with store.files.writing(run_id) as folder:
        np.savez(folder / Artifact.FEATURES, allow_pickle=False, format=FORMAT, **features)


def read_arrays(store: Store, run: Run, name: str, splits: Iterable[str]) -> dict[str, Floats]:
    with store.files.reading(run, name) as file, np.load(file) as arrays:
        return {split: arrays[split] for split in splits if split in arrays}


def read_member_result(store: Store, run: Run, index: int) -> MemberResult:
    probed = {split: split + PROBE_SUFFIX for split in ANSWERED}
    arrays = read_arrays(store, run, Artifact.PREDICTIONS, [*ANSWERED, *probed.values()])
    return MemberResult(
        index,
        run.info.run_id,
        {split: arrays[split] for split in ANSWERED if split in arrays},
        run.data.metrics,
        probe_scores={split: arrays[name] for split, name in probed.items() if name in arrays},
    )
