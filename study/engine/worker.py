"""Train the member that a run describes, and leave its record there. Every launcher ends up here."""

import contextlib
import os
import pickle
import sys
import threading
import time
import traceback
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from study.core.credentials import redacted
from study.core.truth import Truth
from study.data.disguised import DISGUISED, disguised_rows
from study.data.identity import SENTENCES
from study.data.task import TaskData, answerers
from study.engine.probing import Probing
from study.engine.process import become_worker
from study.engine.slots import Slot, peak_megabytes
from study.members.kinds import KINDS
from study.members.learning import LEARNING
from study.members.rows import Rows
from study.plan.job import LABELS, UNLABELLED, Job
from study.store import records
from study.store.attempts import cause_of
from study.store.contract import Run, Store
from study.store.format import Artifact, Tag
from study.store.pretrained import local_family
from study.store.tasks import stored_rows
from study.store.trunks import states_folder
from study.text import remember_posts


def train_member(store: Store, run_id: str, slot: Slot, stopping: threading.Event | None = None) -> None:
    with store.running(run_id), threadpool_limits(slot.threads):
        try:
            _train(store, store.get(run_id), slot, records.Curves(store, run_id, stopping))
        except Exception as error:
            message = redacted(f"{type(error).__name__}: {error}")[:500]
            store.set_tags(run_id, {Tag.FAILURE: cause_of(error, store), Tag.ERROR: message})
            with contextlib.suppress(OSError):  # a full disk has no room for it
                store.files.write_text(run_id, Artifact.LOG, redacted(traceback.format_exc()), checked=False)
            raise


def _train(store: Store, run: Run, slot: Slot, curves: records.Curves) -> None:
    run_id, job = run.info.run_id, records.read_job(store, run)
    whole, unlabelled = stored_rows(store, job.inputs)
    data = job.part_of(whole)
    store.log_params(run_id, slot._asdict())
    store.log_inputs(run_id, job.task, whole, job.inputs)
    rows, ids = _fitted_rows(store, run, job, data, unlabelled)
    copies = disguised_rows(whole) if DISGUISED in job.answers else whole.splits["dev"][:0]
    probing = Probing(job, data, rows)

    unspent = time.process_time()
    with local_family(store, job) as family:
        member = KINDS[family.kind](family, len(data.labels), *slot).for_task(data.target, job.passages)
        if job.trunk_key:
            splits = [*map(whole.texts, whole.splits), unlabelled if UNLABELLED in job.fits else ()]
            others = [*probing.texts, *copies["text"]]
            member.share(splits, states_folder(run.data.tags[Tag.COMMAND], job), others)
        started = time.monotonic()
        if donor := records.find_same_weights(store, run):
            store.set_tags(run_id, {Tag.WEIGHTS_FROM: donor.info.run_id})
            with store.files.reading(donor, Artifact.WEIGHTS) as weights:
                held = member.adopt(weights, len(rows), job.seeds)
        else:
            held = member.fit(rows, job.seeds, curves.add)
    trained = time.monotonic()
    unseen = {split: data.texts(split) for split in job.answers if split in data.splits}
    unseen["holdout"] = rows.take(held).texts
    outputs = {split: member.predict(texts) for split, texts in unseen.items()}
    speed = sum(map(len, unseen.values())) / ((predicted := time.monotonic()) - trained)
    seconds = donor.data.metrics["train_seconds"] if donor else trained - started
    costs = {"train_seconds": seconds, "predict_seconds": predicted - trained}
    curves.add(0, costs | {"predict_rows_per_second": speed, "peak_megabytes": peak_megabytes()})

    probed = probing.of(member, outputs)
    probabilities = {split: output.probabilities for split, output in outputs.items()} | {
        **probed.probabilities
    }
    answered = replace(data, splits=data.splits | {SENTENCES: probing.sentences})
    if len(copies):
        if whole.is_cross_fitted:
            copies = copies[answerers(copies, job.family.models(whole.folds)) == job.fold]
        answered = replace(data, splits=answered.splits | {DISGUISED: copies})
        probabilities[DISGUISED] = member.predict(list(copies["text"])).probabilities
    curves.add(0, {"processor_seconds": time.process_time() - unspent})  # with its part of a trunk's pass
    curves.flush()
    if LEARNING in job.answers and len(data.splits["dev"]):
        models = job.family.models(whole.folds) if job.fold is not None else 1
        known = records.read_arrays(store, donor, Artifact.PREDICTIONS, [LEARNING]) if donor else {}
        fewer = (
            known[LEARNING] if known else member.with_fewer_rows(rows, data.texts("dev"), job.seeds, models)
        )
        if fewer is not None:
            answered = replace(answered, splits=answered.splits | {LEARNING: data.splits["dev"]})
            probabilities[LEARNING] = fewer.astype(np.float32)
    records.log_predictions(store, run_id, answered, probabilities, [ids[i] for i in held], probed.readings)
    if "features" in job.keeps:
        features = {split: np.asarray(outputs[split].features) for split in data.splits if split in outputs}
        if donor and "features" in donor.data.tags[Tag.KEEPS]:
            features |= records.read_arrays(store, donor, Artifact.FEATURES, ["train"])
        else:
            features["train"] = np.asarray(member.predict(rows.texts).features)
        records.log_features(store, run_id, features)
    if "weights" in job.keeps:
        with store.files.writing(run_id, Artifact.WEIGHTS) as folder:
            member.save(folder, with_trunk=False)
            if probed.probes:
                probed.probes.save(folder)


def _fitted_rows(
    store: Store, run: Run, job: Job, data: TaskData, unlabelled: tuple[str, ...]
) -> tuple[Rows, list[str]]:
    """The rows that the job fits on, with its targets, and their ids."""
    posts = {split: dict(rows[["id", "text"]]) for split, rows in data.splits.items()}
    posts[UNLABELLED] = {"id": [f"unlabelled-{n}" for n in range(len(unlabelled))], "text": unlabelled}
    ids, texts = ([cell for part in job.fits for cell in posts[part][column]] for column in ("id", "text"))
    if job.targets == LABELS:
        return Rows.of(texts, data.truth(*job.fits)), ids
    weights = data.weights("train")  # an unlabelled post weighs what a usual row does
    weights = None if weights is None else np.pad(weights, (0, len(unlabelled)), "mean")
    return Rows.of(texts, Truth.of(records.read_soft_labels(store, run, job), data.target, weights)), ids


def main() -> None:
    """As one of `Processes`: train each member that the driver sends, and answer with a line."""
    become_worker(int(sys.argv[1]))
    remember_posts()
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # so that what a library prints is not taken for an answer
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            store, run_id, slot = pickle.load(sys.stdin.buffer)
            with contextlib.suppress(Exception):  # the run says what went wrong
                train_member(store, run_id, slot)
            answers.write(b"\n")


if __name__ == "__main__":
    main()
