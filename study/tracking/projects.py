"""The launcher that starts each member as an MLflow Projects run."""

import contextlib
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.projects
import psutil
from mlflow.exceptions import ExecutionException, MlflowException

from study.core.credentials import redacted
from study.engine.processes.environment import child_environment
from study.engine.processes.launchers import Forking, Processes
from study.engine.slots import Slot
from study.members.kinds import KINDS
from study.store.format import Artifact
from study.store.records import read_job
from study.tracking.store import MlflowStore

PROJECT = Path(__file__).with_name("project")


class Projects(Forking):
    """Each member in a process of its own, through `mlflow.projects.run`."""

    store: MlflowStore

    def _train(self, run_id: str, slot: Slot) -> None:
        self.store.make_global()
        with TemporaryDirectory() as folder:
            log = Path(folder, Artifact.LOG)
            log.touch()
            where = {"python": sys.executable, "path": child_environment()["PYTHONPATH"], "cwd": Path.cwd()}
            where |= {"template": self.template.address, "launcher": os.getpid(), "log": log}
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
                    self.store.client.log_text(run_id, redacted(output), Artifact.LOG)

    def interrupt(self) -> None:
        super().interrupt()
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if child.environ().get("MLFLOW_RUN_ID") in self.running:
                    child.kill()


class Mixed(Projects, Processes):
    """A Projects run for each member that trains by steps. The rest fit in less time than one starts."""

    def _train(self, run_id: str, slot: Slot) -> None:
        family = read_job(self.store, self.store.get(run_id)).family
        if KINDS[family.kind].trains_by_steps:
            self._retire(slot)
            Projects._train(self, run_id, slot)
        else:
            Processes._train(self, run_id, slot)
