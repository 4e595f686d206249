"""Which commands are alive on a store, what each has claimed, and settling what the dead ones left.

No run outlives the command that started it, so a run is alive exactly when its command is.
"""

import contextlib
import os
import random
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from study.core.hashing import digest
from study.core.terminal import err
from study.engine.trunks import forget_states
from study.tracking.artifacts import FORMAT
from study.tracking.store import Store

BEAT_SECONDS = 20
SILENCE_SECONDS = 600  # after which a command on another host counts as dead; longer than MLflow retries


def presence_tags() -> dict[str, str]:
    """For the run of the command in this process."""
    return {
        "study.role": "command",
        "study.format": str(FORMAT),
        "study.host": _host(),
        "study.process": _process(os.getpid()),
        "study.heartbeat": str(time.time()),
    }


def _is_alive(command: Run) -> bool:
    tags = command.data.tags
    if tags["study.host"] == _host():
        return bool(tags["study.process"] == _process(int(tags["study.process"].split()[0])))
    return time.time() - float(tags["study.heartbeat"]) < SILENCE_SECONDS


def _host() -> str:
    """Where process ids mean the same. Containers may share a name but not their ids."""
    with contextlib.suppress(OSError):
        return digest(socket.gethostname(), str(Path("/proc/self/ns/pid").readlink()))
    return digest(socket.gethostname())


def _process(pid: int) -> str:
    """With its start, since ids are reused. That counts from boot, so setting the clock doesn't move it."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid} {process.create_time() - psutil.boot_time():.2f}"
    return ""


def live_commands(store: Store) -> set[str]:
    return {
        run.info.run_id
        for run in store.find(status="RUNNING", deleted=True, role="command")
        if _is_alive(run)
    }


def reap(store: Store) -> None:
    """Mark as killed whatever a dead command left running. Other programs' runs are left alone."""
    running = store.find(status="RUNNING", format=str(FORMAT))
    live = live_commands(store)  # second, so that it has the command of every run in the first list
    dead = [run for run in running if run.data.tags.get("study.command", run.info.run_id) not in live]
    if dead:
        from study.tracking.trials import fail_abandoned_trials  # it imports Optuna

        fail_abandoned_trials(store)
    for run in dead:
        forget_states(run.info.run_id)  # which only a command has
        if "study.folder" in run.data.tags:
            store.settle(run.info.run_id, "FINISHED")
        else:
            kill_if_running(store, run.info.run_id)


def kill_if_running(store: Store, run_id: str) -> None:
    if store.client.get_run(run_id).info.status == "RUNNING":
        store.settle(run_id, "KILLED")


class Presence:
    """A live command. It beats for other hosts, and claims work so that no other command does it too."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.run_id, self.stopping = store, run_id, threading.Event()
        self._awaited: set[str] = set()
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while not self.stopping.wait(BEAT_SECONDS):
            with contextlib.suppress(MlflowException):  # the next beat may get through
                self.store.client.set_tag(self.run_id, "study.heartbeat", time.time())

    @contextlib.contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Whether the work is ours. Each command tags first and looks second, so two never both get it."""
        client, tag = self.store.client, f"claim.{key}"
        with self.store.lock:  # on one machine, nor do both back off
            client.set_tag(self.run_id, f"study.{tag}", "held")
            holders = self.store.find(status="RUNNING", deleted=True, **{tag: "held"})
            rivals = [run for run in holders if run.info.run_id != self.run_id and _is_alive(run)]
            if not (ours := not rivals):
                client.delete_tag(self.run_id, f"study.{tag}")
                self._announce(rivals[0])
        try:
            yield ours
        finally:
            if ours:
                client.delete_tag(self.run_id, f"study.{tag}")

    def _announce(self, rival: Run) -> None:
        if rival.info.run_id not in self._awaited:
            self._awaited.add(rival.info.run_id)
            err.print(
                f'Another command, "{rival.info.run_name}", has some of this work. Waiting for that part.'
            )
            if rival.data.tags["study.host"] != _host():
                err.print(f"If its machine has died, that takes up to {SILENCE_SECONDS // 60} minutes.")

    @contextlib.contextmanager
    def turn(self, key: str) -> Iterator[None]:
        """Wait until the work is ours."""
        while True:
            with self.claim(key) as ours:
                if ours:
                    yield
                    return
            self.pause()

    def pause(self) -> None:
        if self.stopping.wait(random.uniform(0.5, 1.5)):
            raise KeyboardInterrupt
