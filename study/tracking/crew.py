"""Trains the members that the store lacks, several at once."""

import contextlib
import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import psutil
from joblib import cpu_count
from mlflow.entities import Run

from study.errors import StudyError
from study.plan import Job
from study.spec.model import Launcher
from study.terminal import Bar, err, progress_bar
from study.tracking.launchers import LAUNCHERS
from study.tracking.records import find_members, start_member
from study.tracking.store import Store
from study.tracking.tasks import task_run

POLL_SECONDS = 2
FAILURES_TO_GIVE_UP = 3  # when they are alike and nothing has finished


class Crew:
    """One pool of workers for a whole command. `train` may be called from several threads."""

    def __init__(self, store: Store, launcher: Launcher) -> None:
        self.store, self.launcher = store, launcher
        # Members in one process would share torch's random state.
        workers = 1 if launcher.kind == "inline" else launcher.workers or min(2, cpu_count())
        self.threads = launcher.threads or max(1, cpu_count() // workers)
        self.pool, self.lock = ThreadPoolExecutor(workers), threading.Lock()
        self.futures: dict[tuple[str, frozenset[str]], Future[Run | None]] = {}
        self.running: dict[str, str] = {}  # run ids by key
        self.trained = 0
        self.failures: list[str] = []
        self.stopping = False

    def stop(self) -> None:
        """End whatever is still training, and wait for its runs to be settled."""
        self.stopping = True
        self.pool.shutdown(wait=False, cancel_futures=True)
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.environ().get("MLFLOW_RUN_ID") in list(self.running.values()):
                    child.kill()
        self.pool.shutdown()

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
        runs = find_members(self.store, jobs)
        pending = {self._submit(job): job for job in jobs if job.key not in runs}
        bar.drop(len(jobs) - len(pending))
        while pending:
            done, _ = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
            if self.stopping:
                raise KeyboardInterrupt
            for key, run_id in list(self.running.items()):
                bar.set(key, self.store.client.get_run(run_id).data.metrics.get("progress", 0))
            for future in done:
                job = pending.pop(future)
                bar.set(job.key, 1)
                if run := future.result():
                    runs[job.key] = run
                    bar.announce(run.info.run_name)
            if (
                not self.trained
                and len(self.failures) >= FAILURES_TO_GIVE_UP
                and len(set(self.failures)) == 1
            ):
                raise StudyError(f"Stopping, since every member fails in the same way: {self.failures[0]}")
        return runs

    def _submit(self, job: Job) -> Future[Run | None]:
        with self.lock:
            if (job.key, job.keeps) not in self.futures:
                self.futures[job.key, job.keeps] = self.pool.submit(self._work, job)
            return self.futures[job.key, job.keeps]

    def _work(self, job: Job) -> Run | None:
        run_id = self.running[job.key] = start_member(self.store, job, task_run(self.store, job.task))
        try:
            LAUNCHERS[self.launcher.kind](self.store, run_id, self.launcher.device, self.threads)
        except Exception as error:
            run = self.store.client.get_run(run_id)
            if self.stopping or run.info.status == "KILLED":
                self.store.client.set_terminated(run_id, "KILLED")
            if not self.stopping:
                self.failures.append(str(error))
                err.print(f"{run.info.run_name} failed: {error}\nIts run is {self.store.link(run)}")
            return None
        finally:
            self.running.pop(job.key, None)
        with self.lock:
            self.trained += 1
        return self.store.client.get_run(run_id)
