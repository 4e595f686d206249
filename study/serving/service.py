"""From a request's body to its reply, within the time that the server gives it."""

import json
from collections.abc import Sequence
from concurrent.futures import Future
from time import monotonic
from typing import Any

from numpy.typing import NDArray

from study.core.errors import UserError
from study.serving.ensemble import Ensemble
from study.serving.pacing import Backlog, SteppedEnsemble, Texts, parts, seconds, size_of
from study.serving.request import RequestReader
from study.serving.request_queue import SHORT, BusyError, RequestQueue, Steps

SHARE = 0.5  # of the time-out, that one request's own work may be expected to take


class Service:
    def __init__(self, ensemble: Ensemble, reader: RequestReader, timeout: float) -> None:
        self.ensemble, self.reader, self.timeout = ensemble, reader, timeout
        self._stepped, self._queue = SteppedEnsemble(ensemble), RequestQueue()

    def ask(self, body: bytes, content_type: str) -> Future[str]:
        """Queue a request, and return its future JSON reply. Cancel that when nobody waits for it."""
        return self._queue.join(self._reply(body, content_type, monotonic() + self.timeout), len(body))

    def _reply(self, body: bytes, content_type: str, deadline: float) -> Steps[str]:
        posts = self.reader.posts(body, content_type)
        yield (size := size_of(posts))
        rows = (
            _rows(self.ensemble.answers(posts)) if size < SHORT else (yield from self._long(posts, deadline))
        )
        return json.dumps({"predictions": rows})

    def _long(self, posts: Sequence[str], deadline: float) -> Steps[list[dict[str, Any]]]:
        plan = yield from self._plan(posts)
        rows, later = [], sum((work for _, work in plan), Backlog())

        def check(left: Backlog) -> None:
            if monotonic() + seconds(left + later) > deadline:
                raise BusyError(
                    f"The server is too busy to answer this within its time-out of {self.timeout:g} s. "
                    "Try again later, or send less at once."
                )

        for part, work in plan:
            later -= work
            rows += _rows((yield from self._stepped.answers(part, work, check)))
        return rows

    def _plan(self, posts: Sequence[str]) -> Steps[list[tuple[Texts, Backlog]]]:
        """Split a request into parts with the work in each, or refuse it if it would take too long."""
        plan, total, most = [], Backlog(), SHARE * self.timeout
        for part in parts(posts):
            plan.append((part, work := self._stepped.work(part)))
            total += work
            yield None
            if seconds(total) > most:
                for family in self._stepped.families:
                    family.reset()
                    yield None
            if seconds(total) > most:
                raise UserError(
                    f"The request would take this model more than {most:g} s on this machine, which is the "
                    "limit. Send fewer or shorter posts, or start the server with a higher --timeout."
                )
        return plan


def _rows(answers: dict[str, NDArray[Any]]) -> list[dict[str, Any]]:
    columns = (column.tolist() for column in answers.values())
    return [dict(zip(answers, row, strict=True)) for row in zip(*columns, strict=True)]
