"""The queue that requests wait in. One thread does all of their work, a step at a time."""

import threading
from collections.abc import Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from study.core.errors import StudyError

SHORT = 1000  # characters
MOST_LONG = 128  # requests of about one size that may wait, each with its posts in memory

T = TypeVar("T")
Steps = Generator[int | None, None, T]  # a step may give the request's true size


class BusyError(StudyError):
    """The request is sound, and may be answered later."""


@dataclass(eq=False)
class _Job:
    steps: Steps[Any]
    size: int
    result: Future[Any] = field(default_factory=Future)  # it never "runs", so it can always be cancelled

    @property
    def rank(self) -> int:
        """The job's size class: 0 if it is short, and one more for each doubling."""
        return (self.size // SHORT).bit_length()

    def step(self) -> None:
        with suppress(InvalidStateError):  # it was cancelled during the step
            try:
                self.size = next(self.steps) or self.size
            except StopIteration as end:
                self.result.set_result(end.value)
            except Exception as error:
                self.result.set_exception(error)


class RequestQueue:
    """A scheduler whose every round answers all short requests, and then gives one long request a step.

    That is the shortest, and among those of about one size, the first to have come.
    """

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def join(self, steps: Steps[T], size: int) -> Future[T]:
        """Queue a request's steps. Cancelling the result stops the work after its present step."""
        job = _Job(steps, size)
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
        for job in self._waiting():
            while not job.rank and not job.result.done():
                job.step()
        if long := [job for job in self._waiting() if job.rank]:
            min(long, key=lambda job: job.rank).step()
