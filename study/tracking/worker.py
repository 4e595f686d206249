"""Train the member that a run describes, and leave its record there. Every launcher ends up here."""

import argparse
import contextlib
import os
import signal
import threading
import time
import traceback

import numpy as np
from mlflow.entities import Run
from threadpoolctl import threadpool_limits

from study.core.credentials import redacted
from study.data.task import TaskData
from study.engine import records
from study.engine.attempts import cause_of
from study.engine.pretrained import local_family
from study.engine.slots import Slot, peak_megabytes
from study.engine.tasks import log_inputs, stored_rows
from study.engine.trunks import states_folder
from study.engine.watchdog import end_with
from study.members.kinds import KINDS
from study.members.rows import Rows
from study.tracking.store import Store

LOG = "log.txt"


def train_member(store: Store, run_id: str, slot: Slot, stopping: threading.Event | None = None) -> None:
    with store.running(run_id), threadpool_limits(slot.threads):
        try:
            _train(store, store.client.get_run(run_id), slot, records.Curves(store, run_id, stopping))
        except Exception as error:
            message = redacted(f"{type(error).__name__}: {error}")[:500]
            store.set_tags(run_id, {"study.failure": cause_of(error), "study.error": message})
            with contextlib.suppress(OSError):  # a full disk has no room for it
                store.client.log_text(run_id, redacted(traceback.format_exc()), LOG)
            raise


def _train(store: Store, run: Run, slot: Slot, curves: records.Curves) -> None:
    run_id, job = run.info.run_id, records.read_job(store, run)
    data, unlabelled = stored_rows(store, job.inputs)
    store.log_params(run_id, slot._asdict())
    log_inputs(store, run_id, job.task, data, job.inputs)

    fitted = ["train", "dev"] if job.refit else ["train"]
    rows, ids = _rows(data, fitted)
    if job.lesson:
        soft = records.read_lesson(store, run, job)
        rows = Rows([*rows.texts, *unlabelled], soft.argmax(1), soft)
        ids += [f"unlabelled-{number}" for number in range(len(unlabelled))]

    with local_family(store, job) as family:
        member = KINDS[family.kind](family, len(data.labels), *slot)
        if job.trunk_key:
            splits = [*map(data.texts, data.splits), unlabelled if job.lesson else ()]
            member.share(splits, states_folder(run.data.tags["study.command"], job))
        started = time.monotonic()
        if twin := records.find_twin(store, run):
            store.set_tags(run_id, {"study.twin": twin.info.run_id})
            with store.files.reading(twin, records.WEIGHTS) as weights:
                held = member.adopt(weights, len(rows), job.seeds)
        else:
            held = member.fit(rows, job.seeds, curves.add)
    trained = time.monotonic()
    unseen = {split: data.texts(split) for split in data.splits if split not in fitted}
    unseen["holdout"] = rows.take(held).texts
    outputs = {split: member.predict(texts) for split, texts in unseen.items()}
    speed = sum(map(len, unseen.values())) / ((predicted := time.monotonic()) - trained)
    seconds = twin.data.metrics["train_seconds"] if twin else trained - started
    costs = {"train_seconds": seconds, "predict_seconds": predicted - trained}
    curves.add(0, costs | {"predict_rows_per_second": speed, "peak_megabytes": peak_megabytes()})
    curves.flush()

    probabilities = {split: output.probabilities for split, output in outputs.items()}
    records.log_predictions(store, run_id, data, probabilities, [ids[i] for i in held])
    if "features" in job.keeps:
        features = {split: np.asarray(outputs[split].features) for split in data.splits if split in outputs}
        if twin and "features" in twin.data.tags["study.keeps"]:
            features |= records.read_arrays(store, twin, records.FEATURES, ["train"])
        else:
            features["train"] = np.asarray(member.predict(rows.texts).features)
        records.log_features(store, run_id, features)
    if "weights" in job.keeps:
        with store.files.writing(run_id, records.WEIGHTS) as folder:
            member.save(folder, with_trunk=False)


def _rows(data: TaskData, splits: list[str]) -> tuple[Rows, list[str]]:
    texts = [text for split in splits for text in data.texts(split)]
    ids = [row for split in splits for row in data.splits[split]["id"]]
    return Rows(texts, np.concatenate([data.targets(split) for split in splits])), ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--launcher", type=int, required=True, help="the process not to outlive")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    end_with(options.launcher)
    train_member(Store(), os.environ["MLFLOW_RUN_ID"], Slot(options.device, options.threads))


if __name__ == "__main__":
    main()
