"""The launcher that starts each member as an MLflow Projects run."""

import contextlib
import os
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.projects
import psutil
from mlflow.exceptions import ExecutionException, MlflowException

from study.core.credentials import redact
from study.engine.processes.environment import child_environment
from study.engine.processes.launchers import Forking, Processes
from study.engine.slots import Slot
from study.members.kinds import KINDS
from study.store.format import Artifact
from study.store.records import read_job
from study.tracking.store import MlflowStore

PROJECT = Path(__file__).with_name("project")


class Projects(Forking):
    """Trains each member in a process of its own, through `mlflow.projects.run`."""

    store: MlflowStore

    def train(self, run_id: str, slot: Slot) -> None:
        self.store.make_global()
        with TemporaryDirectory() as folder:
            log = Path(folder, Artifact.LOG)
            log.touch()
            where = {"python": sys.executable, "path": child_environment()["PYTHONPATH"], "cwd": Path.cwd()}
            where |= {"server": self.fork_server.address, "launcher": os.getpid(), "log": log}
            with contextlib.suppress(ExecutionException, MlflowException):  # the run says what went wrong
                mlflow.projects.run(
                    str(PROJECT),
                    "member",
                    parameters=slot._asdict() | where,
                    run_id=run_id,
                    experiment_id=self.store.experiment_id,
                    env_manager="local",
                    storage_dir=folder,
                )
            if output := log.read_text(errors="replace"):
                with contextlib.suppress(OSError, MlflowException):  # a full disk, or a deleted run
                    self.store.client.log_text(run_id, redact(output), Artifact.LOG)

    def interrupt(self) -> None:
        super().interrupt()
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if child.environ().get("MLFLOW_RUN_ID") in self.running:
                    child.kill()


class Mixed(Forking):
    """Sends members that train by steps to `Projects`, and the rest, which fit sooner, to `Processes`."""

    def __init__(self, store: MlflowStore, slots: list[Slot], stopping: threading.Event) -> None:
        super().__init__(store, slots, stopping)
        self.projects = Projects(store, slots, stopping, self.fork_server)
        self.processes = Processes(store, slots, stopping, self.fork_server)
        self.projects.running = self.running  # so that it knows which processes to interrupt

    def train(self, run_id: str, slot: Slot) -> None:
        family = read_job(self.store, self.store.get(run_id)).family
        if KINDS[family.kind].trains_by_steps:
            self.processes.retire(slot)
            self.projects.train(run_id, slot)
        else:
            self.processes.train(run_id, slot)

    def interrupt(self) -> None:
        self.projects.interrupt()
        self.processes.interrupt()

    def forget(self, command: str) -> None:
        self.processes.forget(command)
        self.projects.forget(command)
