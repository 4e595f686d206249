"""Gets the members that the store lacks trained, several at once, and each by one command only."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from typing import Literal

from study.core.errors import StudyError
from study.core.terminal import Bar, err, progress_bar
from study.engine.attempts import Ticket, attempts
from study.engine.driver import Driver
from study.engine.format import Tag
from study.engine.job import Job
from study.engine.launchers import Launcher
from study.engine.records import find_member, find_members
from study.engine.store import Run
from study.engine.trunks import record_trunk

POLL_SECONDS = 2
FAILURES_TO_GIVE_UP = 3  # when they are alike and nothing has finished
Outcome = Run | Literal["failed", "elsewhere"]


class Scheduler:
    """One pool of workers for a whole command. `train` may be called from several threads."""

    def __init__(self, driver: Driver, launcher: Launcher) -> None:
        self.driver, self.store, self.launcher = driver, driver.store, launcher
        self.pool, self.lock = ThreadPoolExecutor(self.launcher.capacity), threading.Lock()
        self.futures: dict[str, Future[Outcome]] = {}  # by key, while they are under way
        self.turns: dict[str, threading.Lock] = {}
        self.trained = 0
        self.failures: dict[str, str] = {}  # by key

    def stop(self) -> None:
        """End whatever is still training, and wait for its runs to be settled."""
        self.driver.stopping.set()
        self.pool.shutdown(wait=False, cancel_futures=True)
        while busy := [future for future in list(self.futures.values()) if not future.done()]:
            self.launcher.interrupt()
            wait(busy, 0.2)
        self.launcher.forget(self.driver.run_id)

    def complete(self, title: str, jobs: list[Job]) -> dict[str, Run]:
        """Train a whole stage's jobs under one progress bar."""
        before = self.trained
        with progress_bar(title, len(jobs)) as bar:
            runs = self.train(jobs, bar)
        trained = self.trained - before
        err.print(f"{title}: {trained} trained, {len(runs) - trained} reused")
        return runs

    def train(self, jobs: list[Job], bar: Bar) -> dict[str, Run]:
        """The finished run of each job, by key, reused or new. A job that fails is left out."""
        jobs = _merged(jobs, bar)
        trunks = {job.trunk_key: job for job in jobs if job.trunk_key and "weights" in job.keeps}
        for key, job in trunks.items():
            with self.driver.turn(key):
                record_trunk(self.store, job, self.driver.run_id)
        runs = find_members(self.store, jobs)
        pending = [job for job in jobs if job.key not in runs and job.key not in self.failures]
        bar.drop(len(jobs) - len(pending))
        ended: SimpleQueue[tuple[Job, Future[Outcome]]] = SimpleQueue()

        def submit(job: Job) -> None:
            self._submit(job).add_done_callback(lambda future: ended.put((job, future)))

        for job in pending:
            submit(job)
        left = len(pending)
        while left:
            job, outcome = self._next(ended, bar)
            if outcome == "elsewhere":
                submit(job)  # to the back of the queue, to see later how the other command did
                continue
            left -= 1
            bar.set(job.key, 1)
            if outcome != "failed":
                runs[job.key] = outcome
                bar.announce(outcome.info.run_name)
            elif not runs:
                self._give_up_if_hopeless()
        return runs

    def _give_up_if_hopeless(self) -> None:
        causes = list(self.failures.values())
        if not self.trained and len(causes) >= FAILURES_TO_GIVE_UP and len(set(causes)) == 1:
            raise StudyError(f"Stopping, since every member fails in the same way: {causes[0]}")

    def _next(self, ended: SimpleQueue[tuple[Job, Future[Outcome]]], bar: Bar) -> tuple[Job, Outcome]:
        """Wait for a job to end, moving the bar by the steps that the running ones have logged."""
        while not self.driver.stopping.is_set():
            try:
                job, future = ended.get(timeout=POLL_SECONDS)
                return job, future.result()
            except Empty:
                for run in self.store.find({Tag.COMMAND: self.driver.run_id}, status="RUNNING"):
                    bar.set(run.data.tags.get(Tag.MEMBER_KEY), 0.99 * run.data.metrics.get("progress", 0))
        raise KeyboardInterrupt

    def _submit(self, job: Job) -> Future[Outcome]:
        """Two searches can ask for one member at the same time, and then they share it."""
        with self.lock:
            if job.key not in self.futures or self.futures[job.key].done():
                self.futures[job.key] = self.pool.submit(self._work, job)
            return self.futures[job.key]

    def _work(self, job: Job) -> Outcome:
        with self.lock:  # one twin at a time, so that the next can take its weights
            turn = self.turns.setdefault(
                job.weights_key if "weights" in job.keeps else job.key, threading.Lock()
            )
        if turn.acquire(blocking=False):
            try:
                with self.driver.claim(job.key) as ours:
                    if ours:
                        return find_member(self.store, job) or self._launch(job)
            finally:
                turn.release()
        self.driver.pause()
        return "elsewhere"

    def _launch(self, job: Job) -> Outcome:
        ticket = Ticket(job, self.store.folder(job.task, *job.place), self.driver.run_id)
        self.launcher.run(ticket)
        tries = attempts(self.store, ticket)
        for each in tries:
            if each.info.status == "RUNNING":
                self.store.kill_if_running(each.info.run_id)
        if run := find_member(self.store, job):
            with self.lock:
                self.trained += 1
            return run
        if self.driver.stopping.is_set():
            raise KeyboardInterrupt
        last = tries[-1]
        self.failures[job.key] = last.data.tags.get(Tag.ERROR, "Its process died, or its files were lost.")
        err.print(f"{last.info.run_name} failed: {self.failures[job.key]}")
        if link := self.store.link(last):
            err.print(f"Its run is {link}")
        return "failed"


def _merged(jobs: list[Job], bar: Bar) -> list[Job]:
    """One job for each key, which keeps what any of them would."""
    merged: dict[str, Job] = {}
    for job in jobs:
        first = merged.setdefault(job.key, job)
        merged[job.key] = first.model_copy(update={"keeps": first.keeps | job.keeps})
    bar.drop(len(jobs) - len(merged))
    return list(merged.values())
