"""The launchers that train members on this machine."""

import contextlib
import os
import sys
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Protocol

import mlflow.projects
import psutil
from mlflow.exceptions import ExecutionException, MlflowException

from study.core.credentials import redacted
from study.engine.attempts import MOST_ATTEMPTS, Ticket, start_attempt
from study.engine.slots import Slot
from study.engine.trunks import KEPT, forget_states
from study.tracking.store import Store
from study.tracking.worker import LOG, train_member

PROJECT = Path(__file__).parents[1] / "tracking/project"


class Launcher(Protocol):
    capacity: int  # how many tickets it takes at once

    def run(self, ticket: Ticket) -> None:
        """Try the job, again where that can help. The runs say how it went."""

    def interrupt(self) -> None:
        """End what is training."""

    def forget(self, command: str) -> None:
        """Delete the trunks' states that the command's members left on their machines."""


class Local(ABC):
    def __init__(self, store: Store, slots: list[Slot], stopping: threading.Event) -> None:
        self.store, self.stopping, self.capacity = store, stopping, len(slots)
        self.free: SimpleQueue[Slot] = SimpleQueue()
        for slot in slots:
            self.free.put(slot)
        self.running: set[str] = set()
        if kept := os.environ.get(KEPT):  # a member's process starts in another folder
            os.environ[KEPT] = str(Path(kept).expanduser().resolve())

    def run(self, ticket: Ticket) -> None:
        slot = self.free.get()
        try:
            for _ in range(MOST_ATTEMPTS):
                if self.stopping.is_set() or self._settles(start_attempt(self.store, ticket), slot):
                    return
        finally:
            self.free.put(slot)

    def _settles(self, run_id: str, slot: Slot) -> bool:
        """Whether this attempt is the last that is worth making."""
        self.running.add(run_id)
        self._train(run_id, slot)
        self.running.remove(run_id)
        run = self.store.client.get_run(run_id)
        if run.info.status == "FINISHED":
            return run.info.lifecycle_stage == "active" and self.store.files.is_intact(run)
        if "study.failure" not in run.data.tags:  # its process died without a word
            self.store.settle(run_id, "KILLED")
        return bool(run.data.tags.get("study.failure") == "error")

    @abstractmethod
    def _train(self, run_id: str, slot: Slot) -> None: ...

    def interrupt(self) -> None:
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if child.environ().get("MLFLOW_RUN_ID") in self.running:
                    child.kill()

    def forget(self, command: str) -> None:
        forget_states(command)


class Projects(Local):
    """Each member in a process of its own, through `mlflow.projects.run`."""

    def _train(self, run_id: str, slot: Slot) -> None:
        self.store.make_global()
        with TemporaryDirectory() as folder:
            log = Path(folder, LOG)
            log.touch()
            where = {
                "python": sys.executable,
                "root": PROJECT.parents[2],
                "launcher": os.getpid(),
                "log": log,
            }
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
                    self.store.client.log_text(run_id, redacted(output), LOG)


class Inline(Local):
    """Members one after another in this process, which saves their start-up and suits a debugger."""

    def _train(self, run_id: str, slot: Slot) -> None:
        with contextlib.suppress(Exception, KeyboardInterrupt):  # the run says what went wrong
            train_member(self.store, run_id, slot, self.stopping)
