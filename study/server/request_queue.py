"""The queue that requests wait in. One thread does all of their work."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import groupby
from time import monotonic

from study.server.errors import BusyError
from study.server.stepping import Predictor, groups, size_of
from study.serving.ensemble import Prediction

SHORT = 1000  # characters
BATCH = 4000  # characters of short requests that are answered together
LONG_TURN = 0.5  # of the time that a round's short requests took, so that a flood of them starves no long one
MOST_LONG = 128  # requests of about one size that may wait, each with its posts in memory


class _Job:
    def __init__(self, predictor: Predictor, posts: Sequence[str]) -> None:
        self.predictor, self.posts, self.size = predictor, posts, size_of(posts)
        self.rank = (self.size // SHORT).bit_length()  # 0 if it is short, and one more for each doubling
        self.steps = predictor.in_steps(posts, monotonic() + predictor.timeout)  # taken only if it is long
        self.result: Future[Prediction] = Future()  # it never "runs", so it can always be cancelled

    def end(self, outcome: Prediction | Exception) -> None:
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            if isinstance(outcome, Exception):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)


class RequestQueue:
    """A scheduler whose every round answers all short requests, and then takes steps of the long ones.

    A step goes to the shortest, and among those of about one size, the first to have come.
    """

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def join(self, predictor: Predictor, posts: Sequence[str]) -> Future[Prediction]:
        """Queue a request's posts. Cancelling the result stops the work after its present step."""
        job = _Job(predictor, posts)
        with self._changed:
            if job.rank and sum(each.rank == job.rank for each in self._waiting()) >= MOST_LONG:
                raise BusyError(f"{MOST_LONG} requests of this size are waiting already. Try again later.")
            self._jobs.append(job)
            self._changed.notify()
        return job.result

    def _waiting(self) -> list[_Job]:
        with self._changed:
            self._jobs = [job for job in self._jobs if not job.result.done()]
            return self._jobs.copy()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(self._waiting)
            self._round()

    def _round(self) -> None:
        started, short = monotonic(), [job for job in self._waiting() if not job.rank]
        for predictor, jobs in groupby(short, lambda job: job.predictor):
            for batch in groups(list(jobs), lambda job: job.size + 1, BATCH if predictor.can_batch else 0):
                _answer(predictor, batch)
        until = monotonic() + LONG_TURN * (monotonic() - started)
        while long := [job for job in self._waiting() if job.rank]:
            _step(min(long, key=lambda job: job.rank))
            if monotonic() >= until:
                break


def _answer(predictor: Predictor, batch: list[_Job]) -> None:
    """Answer short requests together. If that fails, try each alone, so that one can't fail the others."""
    if not (batch := [job for job in batch if not job.result.done()]):
        return
    try:
        for job, found in zip(batch, predictor.together([job.posts for job in batch]), strict=True):
            job.end(found)
    except Exception as error:
        if len(batch) == 1:
            batch[0].end(error)
        for job in batch:
            _answer(predictor, [job])


def _step(job: _Job) -> None:
    try:
        next(job.steps)
    except StopIteration as end:
        job.end(end.value)
    except Exception as error:
        job.end(error)
