"""The process that drives a study: it decides whose work a job is, and how members are launched."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from study.core.errors import StudyError
from study.engine.processes.launchers import Inline, Launcher, Processes
from study.engine.slots import Slot
from study.spec.model import LauncherSettings
from study.store.contract import Store
from study.store.format import FORMAT, Tag
from study.store.trunks import delete_states


class Driver:
    """The driver of a command that shares its store with no other."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.run_id, self.stopping = store, run_id, threading.Event()

    @classmethod
    def prepare(cls, store: Store) -> None:
        """Settle the runs that earlier drivers left unfinished."""

    @classmethod
    def tags(cls) -> dict[str, str]:
        """Return the tags of the run of a command in this process."""
        return {Tag.ROLE: "command", Tag.FORMAT: str(FORMAT)}

    def launcher(self, settings: LauncherSettings, slots: list[Slot]) -> Launcher:
        return (Inline if settings.kind == "inline" else Processes)(self.store, slots, self.stopping)

    @contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Try to claim the work with this key, and yield whether this command got it."""
        yield True

    @contextmanager
    def holding(self, key: str) -> Iterator[None]:
        """Wait until this command has claimed the work with this key, and hold it meanwhile."""
        while True:
            with self.claim(key) as ours:
                if ours:
                    yield
                    return
            if not self.pause():
                raise StudyError("The command was stopped while it waited for another.")

    def pause(self) -> bool:
        """Sleep for about a second, and return False if the command is stopping."""
        return not self.stopping.wait(random.SystemRandom().uniform(0.5, 1.5))

    def leave(self) -> None:
        """Kill the command's unfinished runs, so that none outlives it, and delete its temporary files."""
        self.stopping.set()
        for run in self.store.find({Tag.COMMAND: self.run_id}, status="RUNNING"):
            self.store.kill_if_running(run.info.run_id)
        delete_states(self.run_id)
