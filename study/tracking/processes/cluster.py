"""Members as Ray tasks. The workers share only the tracking server with the driver."""

import logging
import os
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.core import credentials
from study.core.errors import StudyError, UserError
from study.core.terminal import err
from study.engine.processes.environment import QUIET_MLFLOW, take_over_process
from study.engine.processes.worker import train_member
from study.engine.slots import Slot
from study.spec.model import LauncherSettings
from study.store.attempts import MOST_ATTEMPTS, Submission, attempts, cause_of, start_attempt
from study.store.pretrained import upload_pretrained
from study.store.trunks import delete_states
from study.tracking.store import MlflowStore

PACKAGE = Path(__file__).parents[2]
IN_FLIGHT = 64  # by default; Ray queues what the cluster can't yet hold
FORGET_SECONDS = 60


class TransientError(Exception):
    """A failure that is worth another attempt."""


class Ray:
    def __init__(self, store: MlflowStore, settings: LauncherSettings, stopping: threading.Event) -> None:
        location = store.client.get_experiment(store.experiment_id).artifact_location
        if not store.is_remote or urlsplit(location).scheme in ("", "file"):
            raise UserError(
                "Ray's workers need a tracking server that also serves artifacts. Start `mlflow server` with "
                "--artifacts-destination, and set MLFLOW_TRACKING_URI to its address."
            )
        self.store, self.stopping, self.capacity = store, stopping, settings.workers or IN_FLIGHT
        self.slot = Slot("auto" if settings.gpus else "cpu", settings.threads or 1)
        # A process for each member, as locally: it starts with the right threads and returns its memory.
        # `run` does the retrying, since Ray sets no limit for a task that it killed for lack of memory.
        options: Any = {"max_retries": 0, "max_calls": 1}
        self.task: Any = ray.remote(num_cpus=self.slot.threads, num_gpus=settings.gpus, **options)(_attempt)
        self.in_flight: set[Any] = set()
        self.ran_trunks = False
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(
                settings.address or "auto",
                # The driver's own code, whatever the nodes have.
                runtime_env={"py_modules": [str(PACKAGE)], "env_vars": QUIET_MLFLOW},
                logging_level=logging.ERROR,
                log_to_driver=False,
                ignore_reinit_error=True,
            )
        except ConnectionError as error:
            raise UserError(f"No Ray cluster answers: {error}\nStart one, or set launcher.address.") from None
        self._check_fit(settings)

    def _check_fit(self, settings: LauncherSettings) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if not any(n.get("CPU", 0) >= self.slot.threads and n.get("GPU", 0) >= settings.gpus for n in nodes):
            err.print(
                f"No Ray node has {self.slot.threads} CPUs and {settings.gpus:g} GPUs, so members wait. "
                "If none will join, lower launcher.threads or launcher.gpus."
            )

    def run(self, submission: Submission) -> None:
        submission = submission._replace(job=upload_pretrained(self.store, submission.job))
        self.ran_trunks |= bool(submission.job.trunk_key)
        # As arguments, which Ray's logs and dashboard don't show, unlike a runtime environment.
        secrets = {name: os.environ[name] for name in credentials.VARIABLES if name in os.environ}
        for _ in range(MOST_ATTEMPTS):
            task = self.task.remote(self.store.uri, self.store.experiment_id, secrets, submission, self.slot)
            self.in_flight.add(task)
            try:
                ray.get(task)
                return
            except ray.exceptions.RayError as error:
                failure = error
            finally:
                self.in_flight.remove(task)
            if self.stopping.is_set():
                return
        if not attempts(self.store, submission):
            raise StudyError(f"A Ray worker could not start a member: {failure}")

    def interrupt(self) -> None:
        for task in list(self.in_flight):
            ray.cancel(task, force=True)

    def forget(self, command: str) -> None:
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]] if self.ran_trunks else []
        task: Any = ray.remote(delete_states)
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        tasks = [task.options(num_cpus=0, scheduling_strategy=place).remote(command) for place in places]
        if tasks:
            ray.wait(tasks, num_returns=len(tasks), timeout=FORGET_SECONDS)


def _attempt(
    uri: str, experiment_id: str, secrets: dict[str, str], submission: Submission, slot: Slot
) -> None:
    take_over_process()
    os.environ.update(secrets)
    store = MlflowStore(uri=uri, experiment_id=experiment_id)
    for run in attempts(store, submission):  # this is another try, so these have died
        if store.is_usable(run):
            return
        store.kill_if_running(run.info.run_id)
    try:
        train_member(store, start_attempt(store, submission), slot)
    except Exception as error:
        if cause_of(error, store) != "error":
            raise TransientError(credentials.redact(str(error))) from None
