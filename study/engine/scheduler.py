"""Gets the members that the store lacks trained, several at once, and each by one command only."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Literal

from study.core.errors import StudyError
from study.core.terminal import Bar, err, progress_bar
from study.engine.driver import Driver
from study.engine.processes.launchers import Launcher
from study.plan.job import Job
from study.store.attempts import Submission, attempts
from study.store.contract import Run
from study.store.format import Tag
from study.store.records import find_member, find_members
from study.store.trunks import record_trunk

POLL_SECONDS = 2
FAILURES_TO_GIVE_UP = 3  # when they are alike and nothing has finished
JobStatus = Run | Literal["failed", "elsewhere", "stopped"]


@dataclass(frozen=True)
class Trained:
    """The outcome of some jobs, by their keys."""

    finished: dict[str, Run] = field(default_factory=dict)  # whether reused or new
    failed: dict[str, str] = field(default_factory=dict)  # with the causes
    late: frozenset[str] = frozenset()
    broken_searches: tuple[str, ...] = ()  # a sentence on each
    interrupted: bool = False  # whether Ctrl-C ended the training, and the run went on

    def __add__(self, other: "Trained") -> "Trained":
        return Trained(
            self.finished | other.finished,
            self.failed | other.failed,
            self.late | other.late,
            self.broken_searches + other.broken_searches,
            self.interrupted or other.interrupted,
        )

    @property
    def problems(self) -> list[str]:
        count = f"{len(self.failed)} of the members failed, and the same command tries again."
        first = [f"{count} The first said: {cause}" for cause in self.failed.values()][:1]
        return [*self.broken_searches, *first]

    def require(self) -> None:
        if self.problems:
            raise StudyError("\n".join(self.problems))


class Scheduler:
    """One pool of workers for a whole command. `train` may be called from several threads."""

    def __init__(self, driver: Driver, launcher: Launcher) -> None:
        self.driver, self.store, self.launcher = driver, driver.store, launcher
        self.pool, self.lock = ThreadPoolExecutor(self.launcher.capacity), threading.Lock()
        self.futures: dict[str, Future[Any]] = {}  # by key, while they are under way
        self.same_weights: dict[str, threading.Lock] = {}
        self.trunks: dict[str, Future[Any]] = {}  # by key, the recording of each
        self.trained: set[str] = set()  # the keys of the jobs that this command has finished
        self._reported: set[str] = set()
        self.failures: dict[str, str] = {}  # by key, so that no command tries a job twice

    def stop(self) -> None:
        """End whatever is still training, and wait for its runs to be settled."""
        with self.lock:
            self.driver.stopping.set()
        self.pool.shutdown(wait=False, cancel_futures=True)
        while busy := [future for future in list(self.futures.values()) if not future.done()]:
            self.launcher.interrupt()
            wait(busy, 0.2)
        self.launcher.forget(self.driver.run_id)

    def complete(self, title: str, jobs: list[Job], deadline: float = math.inf) -> Trained:
        """Train a whole stage's jobs under one progress bar."""
        with progress_bar(title, len(jobs)) as bar:
            result = self.train(jobs, bar, deadline)
        new = len(self.trained.intersection(result.finished) - self._reported)
        self._reported |= result.finished.keys()
        err.print(f"{title}: {new} trained, {len(result.finished) - new} reused")
        return result

    def start(self, jobs: list[Job]) -> None:
        """Queue jobs in this order and return at once. `train` then waits for any of them."""
        runs = find_members(self.store, jobs)
        for job in jobs:
            self._record_trunks([job])
            if job.key not in runs and job.key not in self.failures:
                self._submit(job.key, self._work, job)

    def train(self, jobs: list[Job], bar: Bar, deadline: float = math.inf) -> Trained:
        """Train the jobs and wait. At the deadline, by `time.monotonic`, all training stops for good."""
        jobs = _merged(jobs, bar)
        recording, runs = self._record_trunks(jobs), find_members(self.store, jobs)
        pending = {job.key: job for job in jobs if job.key not in runs and job.key not in self.failures}
        bar.drop(len(jobs) - len(pending))
        ended: SimpleQueue[tuple[Job, Future[JobStatus]]] = SimpleQueue()

        def submit(job: Job) -> None:
            self._submit(job.key, self._work, job).add_done_callback(lambda future: ended.put((job, future)))

        def failures() -> dict[str, str]:
            return {job.key: self.failures[job.key] for job in jobs if job.key in self.failures}

        for job in pending.values():
            submit(job)
        while pending and (found := self._next(ended, bar, deadline)):
            job, outcome = found
            if outcome == "elsewhere":
                submit(job)  # to the back of the queue, to see later how the other command did
            elif outcome != "stopped":
                bar.set(pending.pop(job.key).key, 1)
                if outcome == "failed":
                    self._give_up_if_hopeless(list(failures().values()))
                else:
                    runs[job.key] = outcome
                    # Under a time limit, the planner has given a better estimate than the bar's.
                    bar.announce(outcome.info.run_name, with_time_left=deadline == math.inf)
        if pending:
            self.stop()
        for future in recording:
            with suppress(CancelledError):
                future.result()
        return Trained(runs, failures(), frozenset(pending))

    def _give_up_if_hopeless(self, causes: list[str]) -> None:
        if not self.trained and len(causes) >= FAILURES_TO_GIVE_UP and len(set(causes)) == 1:
            raise StudyError(f"Stopping, since every member fails in the same way: {causes[0]}")

    def _next(
        self, ended: SimpleQueue[tuple[Job, Future[JobStatus]]], bar: Bar, deadline: float
    ) -> tuple[Job, JobStatus] | None:
        """Wait for a job to end, moving the bar by the steps that the running ones have logged."""
        while not self.driver.stopping.is_set() and (left := deadline - time.monotonic()) > 0:
            try:
                job, future = ended.get(timeout=min(POLL_SECONDS, left))
                return job, "stopped" if future.cancelled() else future.result()
            except Empty:
                for run in self.store.find({Tag.COMMAND: self.driver.run_id}, status="RUNNING"):
                    bar.set(run.data.tags.get(Tag.MEMBER_KEY), 0.99 * run.data.metrics.get("progress", 0))
        return None

    def _submit(self, key: str, work: Callable[[Job], Any], job: Job) -> Future[Any]:
        """Queue the work unless it is under way, as when two searches ask for the same member."""
        with self.lock:
            if self.driver.stopping.is_set():
                (never := Future[Any]()).cancel()
                return never
            if key not in self.futures or self.futures[key].done():
                self.futures[key] = self.pool.submit(work, job)
            return self.futures[key]

    def _record_trunks(self, jobs: list[Job]) -> list[Future[Any]]:
        """Have each trunk stored once, in one worker's place so that the others can begin."""
        wanted = {job.trunk_key: job for job in jobs if job.trunk_key and "weights" in job.keeps}
        for key in wanted.keys() - self.trunks.keys():
            self.trunks[key] = self._submit(key, self._record_trunk, wanted[key])
        return [self.trunks[key] for key in wanted]

    def _record_trunk(self, job: Job) -> None:
        with self.driver.holding(job.trunk_key):
            record_trunk(self.store, job, self.driver.run_id)

    def _work(self, job: Job) -> JobStatus:
        if job.key in self.failures:
            return "failed"
        # Of members that differ only in test posts, the next can take the first one's weights.
        key = job.weights_key if "weights" in job.keeps else job.key
        with self.lock:
            lock = self.same_weights.setdefault(key, threading.Lock())
        if lock.acquire(blocking=False):
            try:
                with self.driver.claim(job.key) as ours:
                    if ours:
                        return find_member(self.store, job) or self._launch(job)
            finally:
                lock.release()
        return "elsewhere" if self.driver.pause() else "stopped"

    def _launch(self, job: Job) -> JobStatus:
        submission = Submission(job, self.store.folder(job.task, *job.place), self.driver.run_id)
        self.launcher.run(submission)
        tries = attempts(self.store, submission)
        for each in tries:
            if each.info.status == "RUNNING":
                self.store.kill_if_running(each.info.run_id)
        if run := find_member(self.store, job):
            self.trained.add(job.key)
            return run
        if self.driver.stopping.is_set():
            return "stopped"
        last = tries[-1]
        self.failures[job.key] = last.data.tags.get(Tag.ERROR, "Its process died, or its files were lost.")
        err.print(f"{last.info.run_name} failed: {self.failures[job.key]}")
        if link := self.store.link(last):
            err.print(f"Its run is {link}")
        return "failed"


def _merged(jobs: list[Job], bar: Bar) -> list[Job]:
    """Merge the jobs that share a key into one, which keeps every artifact that any of them would."""
    merged: dict[str, Job] = {}
    for job in jobs:
        first = merged.setdefault(job.key, job)
        merged[job.key] = first.model_copy(update={"keeps": first.keeps | job.keeps})
    bar.drop(len(jobs) - len(merged))
    return list(merged.values())
