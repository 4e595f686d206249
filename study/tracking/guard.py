"""Answering /invocations in place of MLflow's server, which has no limits and offers no hook."""

import asyncio
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from mlflow.environment_variables import MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT
from mlflow.exceptions import MlflowException

from study.core.errors import UserError
from study.serving.ensemble import Ensemble
from study.serving.limits import Limits
from study.serving.request import JSON, ContentTypeError, RequestReader
from study.serving.request_queue import BusyError
from study.serving.service import Service

if TYPE_CHECKING:
    from fastapi import Request

SERVER = "mlflow.pyfunc.scoring_server.app"  # it loads the model as it is imported, and then adds its routes
GONE = 499  # the usual status for a client that left


def guard_server(text_columns: Sequence[str]) -> None:
    """Replace /invocations if this is MLflow's server. A caller in Python keeps having no limits."""
    if SERVER not in sys.modules:
        return
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow.pyfunc import scoring_server

    reader = RequestReader(text_columns, Limits.stated())
    decorate: Callable[[Any], Any] = scoring_server._async_catch_mlflow_exception  # only that route has it

    def in_its_place(route: Callable[..., Any]) -> Any:
        scoring_server._async_catch_mlflow_exception = decorate
        if ensemble := _ensemble(inspect.getclosurevars(route).nonlocals["model"]):
            route = _route(Service(ensemble, reader, MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT.get()))
        return decorate(route)

    scoring_server._async_catch_mlflow_exception = in_its_place


def _ensemble(model: Any) -> Ensemble | None:
    """Return the served ensemble, or None for a user's model that wraps ours and has its own `predict`."""
    with suppress(MlflowException):
        served = model.unwrap_python_model()
        if type(served).__name__ == "Served" and isinstance(
            found := getattr(served, "ensemble", None), Ensemble
        ):
            return found
    return None


def _route(service: Service) -> Callable[..., Any]:
    from fastapi import Request, Response
    from starlette.requests import ClientDisconnect

    def refusal(error: Exception, code: str, status: int) -> Response:
        reply = json.dumps({"error_code": code, "message": str(error)})
        return Response(reply, status, media_type=JSON)

    async def invocations(request: Request) -> Response:
        try:
            body = await _body(request, service.reader.limits)
            reply: asyncio.Future[Any] = asyncio.wrap_future(
                service.ask(body, request.headers.get("content-type", ""))
            )
            gone: asyncio.Future[Any] = asyncio.ensure_future(
                request.receive()
            )  # MLflow's time-out also comes as this
            try:
                await asyncio.wait([reply, gone], return_when=asyncio.FIRST_COMPLETED)
                return Response(reply.result(), media_type=JSON) if reply.done() else Response(None, GONE)
            finally:
                reply.cancel()
                gone.cancel()
        except ClientDisconnect:
            return Response(None, GONE)
        except BusyError as error:
            return refusal(error, "TEMPORARILY_UNAVAILABLE", 503)
        except UserError as error:
            return refusal(
                error, "INVALID_PARAMETER_VALUE", 415 if isinstance(error, ContentTypeError) else 400
            )

    return invocations


async def _body(request: "Request", limits: Limits) -> bytes:
    """Read the body. Past the limit, read on but keep nothing, as a client that is cut off sees no answer."""
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) <= limits.bytes:
            chunks.append(chunk)
    limits.require("bytes", size)
    return b"".join(chunks)
