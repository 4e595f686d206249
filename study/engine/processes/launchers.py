"""The launcher's contract, and the launchers that need nothing but this machine."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from queue import LifoQueue
from typing import Protocol

from study.engine.processes.environment import child_environment
from study.engine.processes.fork_server import ForkServer, importing_ahead
from study.engine.processes.worker import train_member
from study.engine.slots import Slot
from study.members.kinds import KINDS
from study.spec import Spec
from study.store.attempts import MOST_ATTEMPTS, Submission, start_attempt
from study.store.contract import Store
from study.store.format import Tag
from study.store.trunks import delete_states


class Launcher(Protocol):
    capacity: int  # how many submissions it takes at once

    def run(self, submission: Submission) -> None:
        """Try the job, again where that can help. The runs say how it went."""

    def interrupt(self) -> None:
        """End what is training."""

    def forget(self, command: str) -> None:
        """Clear away what the command's members left on their machines, such as the trunks' states."""


class Local(ABC):
    def __init__(self, store: Store, slots: list[Slot], stopping: threading.Event) -> None:
        self.store, self.stopping, self.capacity = store, stopping, len(slots)
        self.free: LifoQueue[Slot] = LifoQueue()
        for slot in reversed(slots):
            self.free.put(slot)
        self.running: set[str] = set()  # the ids of the runs under way

    def run(self, submission: Submission) -> None:
        slot = self.free.get()
        try:
            for _ in range(MOST_ATTEMPTS):
                if self.stopping.is_set() or self._attempt(start_attempt(self.store, submission), slot):
                    return
        finally:
            self.free.put(slot)

    def _attempt(self, run_id: str, slot: Slot) -> bool:
        """Train once, and return True unless it failed in a way that another attempt might not."""
        self.running.add(run_id)
        self.train(run_id, slot)
        self.running.remove(run_id)
        run = self.store.get(run_id)
        if run.info.status == "FINISHED":
            return self.store.is_usable(run)
        if Tag.FAILURE not in run.data.tags:  # its process died without a word
            self.store.settle(run_id, "KILLED")
        return run.data.tags.get(Tag.FAILURE) == "error"

    @abstractmethod
    def train(self, run_id: str, slot: Slot) -> None:
        """Train the member of a started run on this slot, and return when that has ended in any way."""

    def interrupt(self) -> None:  # noqa: B027
        """Do nothing, since a member in this process sees `stopping` by itself."""

    def forget(self, command: str) -> None:
        delete_states(command)


class Inline(Local):
    """Members one after another in this process, which saves their start-up and suits a debugger."""

    def train(self, run_id: str, slot: Slot) -> None:
        with contextlib.suppress(Exception, KeyboardInterrupt):  # the run says what went wrong
            train_member(self.store, run_id, slot, self.stopping)


class Forking(Local):
    """A launcher whose workers come from a fork server, and so start with their libraries imported."""

    def __init__(
        self,
        store: Store,
        slots: list[Slot],
        stopping: threading.Event,
        fork_server: ForkServer | None = None,
    ) -> None:
        super().__init__(store, slots, stopping)
        self.fork_server = fork_server or ForkServer.take()
        if any(slot.device not in ("auto", "cpu") for slot in slots):  # an import may have opened the GPU
            self.fork_server.close()

    def run(self, submission: Submission) -> None:
        self.fork_server.prepare([*self.store.needs, *KINDS[submission.job.family.kind].needs])
        super().run(submission)

    def interrupt(self) -> None:
        self.fork_server.close()

    def forget(self, command: str) -> None:
        self.fork_server.close()
        super().forget(command)


def workers_ahead(spec: Spec, *needs: str) -> contextlib.AbstractContextManager[None]:
    """Start importing the members' libraries and the store's `needs` while the driver checks inputs."""
    if spec.launcher.kind in ("inline", "ray"):
        return contextlib.nullcontext()
    kinds = [KINDS[family.kind] for family in spec.families.values()]
    return importing_ahead([*needs, *(each for kind in kinds for each in kind.needs)])


class Processes(Forking):
    """Workers that each start once and train many members. They never import the caller's script."""

    def __init__(
        self,
        store: Store,
        slots: list[Slot],
        stopping: threading.Event,
        fork_server: ForkServer | None = None,
    ) -> None:
        super().__init__(store, slots, stopping, fork_server)
        self.workers: list[subprocess.Popen[bytes]] = []
        self.idle: dict[Slot, list[subprocess.Popen[bytes]]] = {slot: [] for slot in slots}

    def train(self, run_id: str, slot: Slot) -> None:
        try:
            worker = self.idle[slot].pop()
        except IndexError:
            worker = self._start_worker(slot)
        assert worker.stdin and worker.stdout
        with contextlib.suppress(BrokenPipeError):  # it has died, and the run says so
            worker.stdin.write(pickle.dumps((self.store, run_id, slot)))
            if worker.stdout.readline():
                self.idle[slot].append(worker)

    def retire(self, slot: Slot) -> None:
        """End an idle worker, which holds on to the memory of the last encoder that it ran."""
        with contextlib.suppress(IndexError):
            self.idle[slot].pop().kill()

    def _start_worker(self, slot: Slot) -> subprocess.Popen[bytes]:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(slot.threads))
        program = ["study.engine.processes.worker", str(os.getpid())]
        worker = subprocess.Popen(
            [sys.executable, "-m", "study.engine.processes.fork_client", self.fork_server.address, *program],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=child_environment() | threads,
            start_new_session=True,  # Ctrl-C is the driver's to answer
        )
        self.workers.append(worker)
        return worker

    def interrupt(self) -> None:
        super().interrupt()
        for worker in self.workers:
            worker.kill()

    def forget(self, command: str) -> None:
        while self.workers:
            with self.workers.pop() as worker:
                worker.kill()
        super().forget(command)
