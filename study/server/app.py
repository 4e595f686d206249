"""The application: every protocol's routes, behind one key and on one queue."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from study.core.errors import StudyError, UserError
from study.server.access import admit
from study.server.call import Call, Json, Protocol, Route
from study.server.errors import status_of
from study.server.limits import Limits
from study.server.log import Log
from study.server.metrics import Metrics
from study.server.protocols import invocations, label_studio, moderations, perspective
from study.server.request_queue import RequestQueue
from study.server.sources import Follower
from study.server.tables import JSON
from study.server.waiting import GONE

logger = logging.getLogger(__name__)


async def health(call: Call) -> Json:
    return {"status": "UP", "model_version": call.model.version}


async def exposition(call: Call) -> Response:
    return Response(call.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


HEALTH = ("/health", "/ping", f"{label_studio.PREFIX}/health")
OWN = [
    *(Route("GET", path, health, needs_key=False) for path in HEALTH),
    Route("GET", "/metrics", exposition),
]
PROTOCOLS = (
    perspective.PROTOCOL,
    moderations.PROTOCOL,
    label_studio.PROTOCOL,
    invocations.PROTOCOL,
    Protocol("", OWN, invocations.error),
)


def build_app(follower: Follower, limits: Limits, key: str, log: Log | None) -> FastAPI:
    queue, metrics = RequestQueue(), Metrics(follower)

    def endpoint(protocol: Protocol, route: Route) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            started = perf_counter()
            reply = await _reply(
                protocol, route, Call(request, follower.model, queue, limits, metrics, log), key
            )
            metrics.add_request(route.path, reply.status_code, perf_counter() - started)
            return reply

        return answer

    # FastAPI's own telemetry could export a request's address, which may hold the key.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=silent, exception_handlers={HTTPException: _no_route})
    for protocol in PROTOCOLS:
        for route in protocol.routes:
            app.add_route(route.path, endpoint(protocol, route), [route.method])
    return app


async def _reply(protocol: Protocol, route: Route, call: Call, key: str) -> Response:
    timeout = call.model.predictor.timeout
    try:
        if route.needs_key:
            admit(call.request, key)
        async with asyncio.timeout(timeout):
            reply = await route.answer(call)
        return reply if isinstance(reply, Response) else _json(reply)
    except ClientDisconnect:
        return Response(None, GONE)
    except (UserError, StudyError) as error:
        status, message = status_of(error), str(error)
    except TimeoutError:
        status, message = 504, f"The request was not answered within {timeout:g} s. Try again later."
    except Exception:
        logger.exception("%s failed.", route.path)
        status, message = 500, "The server failed to answer. Its output says why."
    return _json(protocol.error(status, message), status)


async def _no_route(request: Request, error: HTTPException) -> Response:
    protocol = next((each for each in PROTOCOLS if request.url.path.startswith(each.prefix)), PROTOCOLS[-1])
    routes = ", ".join(f"{route.method} {route.path}" for each in PROTOCOLS for route in each.routes)
    reply = _json(
        protocol.error(error.status_code, f"{error.detail}. The routes are: {routes}."), error.status_code
    )
    reply.headers.update(error.headers or {})
    return reply


def _json(body: Json, status: int = 200) -> Response:
    return Response(json.dumps(body), status, media_type=JSON)
