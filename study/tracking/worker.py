"""Train the member that a run describes, and leave its record there. Every launcher ends up here."""

import argparse
import os
import signal
import threading
import time

import numpy as np
from threadpoolctl import threadpool_limits

from study.members import KINDS
from study.members.rows import Rows
from study.plan import Job
from study.tracking import records
from study.tracking.store import Store
from study.tracking.tasks import stored_data


def train_member(store: Store, run_id: str, device: str, threads: int) -> None:
    with store.running(run_id), threadpool_limits(threads):
        run = store.client.get_run(run_id)
        job = Job.model_validate(store.read_json(run, "job.json")["job"])
        task, path = store.client.get_run(run.data.tags["study.task_run"]), run.data.tags["study.inputs"]
        data = stored_data(store, task, path)
        store.log_params(run_id, {"device": device, "threads": threads})
        records.log_inputs(store, run_id, job.task, data, f"runs:/{task.info.run_id}/{path}")

        fitted = ["train", "dev"] if job.refit else ["train"]
        texts = [text for split in fitted for text in data.texts(split)]
        ids = [row for split in fitted for row in data.splits[split]["id"]]
        rows = Rows(texts, np.concatenate([data.targets(split) for split in fitted]))
        if job.lesson:
            unlabelled = store.read_json(task, f"{path}/task.json")["unlabelled"]
            ids += [f"unlabelled-{number}" for number in range(len(unlabelled))]
            soft = records.read_lesson(store, run, job)
            rows = Rows(texts + unlabelled, soft.argmax(1), soft)

        member = KINDS[job.family.kind](job.family.pinned(job.revision), len(data.labels), device, threads)
        curves = records.Curves(store, run_id)
        started = time.monotonic()
        held = member.fit(rows, job.seeds, curves.add)
        trained = time.monotonic()
        unseen = {split: data.texts(split) for split in data.splits if split not in fitted}
        unseen["holdout"] = rows.take(held).texts
        outputs = {split: member.predict(texts) for split, texts in unseen.items()}
        speed = sum(map(len, unseen.values())) / (time.monotonic() - trained)
        curves.add(0, {"train_seconds": trained - started, "predict_rows_per_second": speed})
        curves.flush()

        probabilities = {split: output.probabilities for split, output in outputs.items()}
        records.log_predictions(store, run_id, data, probabilities, [ids[i] for i in held])
        if "features" in job.keeps:
            outputs["train"] = member.predict(texts)
            features = {
                split: output.features for split, output in outputs.items() if output.features is not None
            }
            records.log_features(store, run_id, features)
        if "weights" in job.keeps:
            with store.writing(run_id, records.WEIGHTS) as folder:
                member.save(folder)


def _interrupt_when_orphaned(launcher: int) -> None:
    while os.getppid() == launcher:
        time.sleep(0.5)
    signal.raise_signal(signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument(
        "--launcher", type=int, required=True, help="the process that this one must not outlive"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_orphaned, args=[options.launcher], daemon=True).start()
    train_member(Store(""), os.environ["MLFLOW_RUN_ID"], options.device, options.threads)


if __name__ == "__main__":
    main()
