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
from study.store.trunks import forget_states


class Driver:
    """One that has its store to itself."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.store, self.run_id, self.stopping = store, run_id, threading.Event()

    @classmethod
    def prepare(cls, store: Store) -> None:
        """Settle what earlier drivers left."""

    @classmethod
    def tags(cls) -> dict[str, str]:
        """For the run of a driver in this process."""
        return {Tag.ROLE: "command", Tag.FORMAT: str(FORMAT)}

    def launcher(self, settings: LauncherSettings, slots: list[Slot]) -> Launcher:
        return (Inline if settings.kind == "inline" else Processes)(self.store, slots, self.stopping)

    @contextmanager
    def claim(self, key: str) -> Iterator[bool]:
        """Whether the work with this key is ours."""
        yield True

    @contextmanager
    def holding(self, key: str) -> Iterator[None]:
        """Wait until the work is ours."""
        while True:
            with self.claim(key) as ours:
                if ours:
                    yield
                    return
            if not self.pause():
                raise StudyError("The command was stopped while it waited for another.")

    def pause(self) -> bool:
        """Whether to go on afterwards."""
        return not self.stopping.wait(random.SystemRandom().uniform(0.5, 1.5))

    def leave(self) -> None:
        """No run outlives its driver."""
        self.stopping.set()
        for run in self.store.find({Tag.COMMAND: self.run_id}, status="RUNNING"):
            self.store.kill_if_running(run.info.run_id)
        forget_states(self.run_id)
