"""What a protocol is, and what its routes are given to answer a request with."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from study.core.errors import StudyError, UserError
from study.server.limits import Limits
from study.server.log import Log
from study.server.request_queue import RequestQueue
from study.server.sources import ServedModel
from study.server.tables import Id
from study.server.waiting import read_body, wait_for
from study.serving.ensemble import Prediction
from study.text import pairs

if TYPE_CHECKING:  # a model under MLflow's server does without Prometheus
    from study.server.metrics import Metrics

Json = dict[str, Any]
Body = TypeVar("Body", bound=BaseModel)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    """One request, with the model that was being served when it came."""

    request: Request
    model: ServedModel
    queue: RequestQueue
    limits: Limits
    metrics: "Metrics"
    log: Log | None

    async def parsed(self, kind: type[Body]) -> Body:
        """Read a JSON body, or name the key that is wrong."""
        try:
            return kind.model_validate_json(await read_body(self.request, self.limits))
        except ValidationError as error:
            fault = max(error.errors(include_input=False), key=lambda each: len(each["loc"]))
            place = ".".join(str(key) for key in fault["loc"] if "[" not in str(key))  # not a union's type
            raise UserError(f"{place or 'The request':.200} is not valid. {fault['msg']:.300}.") from None

    def post(self, text: object, parent: object = "", what: str = "The post") -> str:
        """Return a text as the model reads it, which is after its parent if the model reads pairs."""
        cells = [parent, text][-len(self.model.ensemble.manifest.text_columns) :]
        return pairs.joined(*(self.limits.text(cell, what) for cell in cells))

    async def predict(self, posts: Sequence[str]) -> Prediction:
        self.limits.require("rows", len(posts))
        return await wait_for(self.request, self.queue.join(self.model.predictor, posts))

    def record(self, posts: Sequence[str], ids: Sequence[Id], found: Prediction, do_not_store: bool) -> None:
        """Count answers to the traffic, and log its posts. A log that fails costs no client its answer."""
        self.metrics.add_answers(self.model.ensemble.manifest, found)
        if self.log and not do_not_store:
            try:
                self.log.add_posts(self.model, posts, ids, found)
            except StudyError as error:
                self.metrics.log_failures.inc()
                logger.warning("%s", error)


class Route(NamedTuple):
    method: str
    path: str
    answer: Callable[[Call], Awaitable[Json | Response]]
    needs_key: bool = True


class Protocol(NamedTuple):
    prefix: str  # of the paths whose errors take its form
    routes: Sequence[Route]
    error: Callable[[int, str], Json]  # the body for a status and a message
