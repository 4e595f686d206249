"""Which commands are alive on a store, what each has claimed, and settling what the dead ones left.

No run outlives the command that started it, so a run is alive exactly when its command is.
"""

import contextlib
import os
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from mlflow.entities import LoggedModelStatus, Run
from mlflow.exceptions import MlflowException

from study.core.errors import UserError
from study.core.hashing import digest
from study.core.terminal import err
from study.engine.driver import Driver
from study.engine.processes.launchers import Launcher
from study.engine.slots import Slot
from study.spec.model import LauncherSettings
from study.store.contract import Store
from study.store.format import FORMAT, Tag
from study.store.trunks import delete_states
from study.tracking.artifacts import local_path
from study.tracking.processes.projects import Mixed, Projects
from study.tracking.store import MlflowStore, pages

BEAT_SECONDS = 20
SILENCE_SECONDS = 600  # after which a command on another host counts as dead; longer than MLflow retries


def _is_alive(command: Run) -> bool:
    tags = command.data.tags
    if tags[Tag.HOST] == _host():
        return bool(tags[Tag.PROCESS] == _process(int(tags[Tag.PROCESS].split()[0])))
    return time.time() - float(tags[Tag.HEARTBEAT]) < SILENCE_SECONDS


def _host() -> str:
    """Identify the space of process ids. Containers may share a host name but not their ids."""
    with contextlib.suppress(OSError):
        return digest(socket.gethostname(), str(Path("/proc/self/ns/pid").readlink()))
    return digest(socket.gethostname())


def _process(pid: int) -> str:
    """Identify a process by id and start, as ids are reused. Counted from boot, that ignores the clock."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid} {process.create_time() - psutil.boot_time():.2f}"
    return ""


def live_commands(store: MlflowStore) -> set[str]:
    return {
        run.info.run_id
        for run in store.find({Tag.ROLE: "command"}, status="RUNNING", deleted=True)
        if _is_alive(run)
    }


def reap(store: MlflowStore) -> None:
    """Mark as killed whatever a dead command left running. Other programs' runs are left alone."""
    running = store.find({Tag.FORMAT: str(FORMAT)}, status="RUNNING")
    live = live_commands(store)  # second, so that it has the command of every run in the first list
    dead = [run for run in running if run.data.tags.get(Tag.COMMAND, run.info.run_id) not in live]
    if dead:
        fail_abandoned_trials(store)
        _delete_pending_models(store, dead)
    for run in dead:
        delete_states(run.info.run_id)  # which only a command has
        if Tag.FOLDER in run.data.tags:
            store.settle(run.info.run_id, "FINISHED")
        else:
            store.kill_if_running(run.info.run_id)


def _delete_pending_models(store: MlflowStore, dead: list[Run]) -> None:
    for run in dead:
        if run.data.tags.get(Tag.ROLE) == "command":
            query = f"source_run_id = '{run.info.run_id}'"
            for model in list(pages(store.client.search_logged_models, [run.info.experiment_id], query)):
                if model.status == LoggedModelStatus.PENDING:
                    store.client.delete_logged_model(model.model_id)
                    if folder := local_path(model.artifact_location):
                        shutil.rmtree(folder, ignore_errors=True)


def fail_abandoned_trials(store: MlflowStore) -> None:
    """Fail the unfinished trials of each of this store's searches whose command has died."""
    if not (searches := store.find({Tag.ROLE: "search"})):
        return
    import optuna

    from study.search.trials import fail_unfinished

    storage = store.trial_storage()
    known = optuna.get_all_study_names(storage)
    for run in searches:
        name = run.data.tags[Tag.OPTUNA_STUDY]
        with store.lock:  # a command that takes a search over says so under this lock
            command = store.get(run.info.run_id).data.tags[Tag.SEARCHED_BY]
            if name in known and command not in live_commands(store):
                fail_unfinished(optuna.load_study(study_name=name, storage=storage))


class TrackedDriver(Driver):
    """The driver on a shared store. It sends heartbeats, and claims work so that no other repeats it."""

    store: MlflowStore

    def __init__(self, store: MlflowStore, run_id: str) -> None:
        super().__init__(store, run_id)
        self._awaited: set[str] = set()
        self._held: set[str] = set()  # two tasks with the same rows ask for the same search
        threading.Thread(target=self._beat, daemon=True).start()

    @classmethod
    def prepare(cls, store: Store) -> None:
        assert isinstance(store, MlflowStore)
        reap(store)

    @classmethod
    def tags(cls) -> dict[str, str]:
        where = {Tag.HOST: _host(), Tag.PROCESS: _process(os.getpid())}
        return super().tags() | where | {Tag.HEARTBEAT: str(time.time())}

    def launcher(self, settings: LauncherSettings, slots: list[Slot]) -> Launcher:
        if settings.kind in ("projects", "mixed"):
            return (Projects if settings.kind == "projects" else Mixed)(self.store, slots, self.stopping)
        if settings.kind != "ray":
            return super().launcher(settings, slots)
        try:
            from study.tracking.processes.cluster import Ray
        except ModuleNotFoundError:
            raise UserError(
                "`launcher: {kind: ray}` needs Ray. Install it with: pip install '.[ray]'"
            ) from None
        return Ray(self.store, settings, self.stopping)

    def leave(self) -> None:
        super().leave()
        with contextlib.suppress(MlflowException):  # the work is recorded, and the next command mends this
            self.store.time_folders()

    def _beat(self) -> None:
        while not self.stopping.wait(BEAT_SECONDS):
            with contextlib.suppress(MlflowException):  # the next beat may get through
                self.store.client.set_tag(self.run_id, Tag.HEARTBEAT, time.time())

    @contextlib.contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Try to claim the work. Each command tags first and looks second, so two never both get it."""
        with self.store.lock:  # on one machine, nor do both back off
            if ours := key not in self._held and self._wins(Tag.CLAIM + key):
                self._held.add(key)
        try:
            yield ours
        finally:
            if ours:
                self.store.client.delete_tag(self.run_id, Tag.CLAIM + key)
                self._held.remove(key)

    def _wins(self, tag: str) -> bool:
        self.store.client.set_tag(self.run_id, tag, "held")
        holders = self.store.find({tag: "held"}, status="RUNNING", deleted=True)
        if rivals := [run for run in holders if run.info.run_id != self.run_id and _is_alive(run)]:
            self.store.client.delete_tag(self.run_id, tag)
            self._announce(rivals[0])
        return not rivals

    def _announce(self, rival: Run) -> None:
        if rival.info.run_id not in self._awaited:
            self._awaited.add(rival.info.run_id)
            err.print(
                f'Another command, "{rival.info.run_name}", has some of this work. Waiting for that part.'
            )
            if rival.data.tags[Tag.HOST] != _host():
                err.print(f"If its machine has died, that takes up to {SILENCE_SECONDS // 60} minutes.")
