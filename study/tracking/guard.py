"""Answering /invocations in place of MLflow's server, which has no limits and offers no hook."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from mlflow.environment_variables import MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT
from mlflow.exceptions import MlflowException

from study.core.errors import StudyError, UserError
from study.server.limits import Limits
from study.server.tables import JSON, TableReader
from study.serving.ensemble import Ensemble

SERVER = "mlflow.pyfunc.scoring_server.app"  # it loads the model as it is imported, and then adds its routes


def guard_server(text_columns: Sequence[str]) -> None:
    """Replace /invocations if this is MLflow's server. A caller in Python keeps having no limits."""
    if SERVER not in sys.modules:
        return
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow.pyfunc import scoring_server

    reader = TableReader(text_columns, Limits.stated())
    decorate: Callable[[Any], Any] = scoring_server._async_catch_mlflow_exception  # only that route has it

    def in_its_place(route: Callable[..., Any]) -> Any:
        scoring_server._async_catch_mlflow_exception = decorate
        if ensemble := _ensemble(inspect.getclosurevars(route).nonlocals["model"]):
            route = _route(ensemble, reader)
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


def _route(ensemble: Ensemble, reader: TableReader) -> Callable[..., Any]:
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import Response

    from study.server.errors import status_of
    from study.server.protocols.invocations import error, rows
    from study.server.request_queue import RequestQueue
    from study.server.stepping import Predictor
    from study.server.waiting import GONE, read_table, wait_for

    predictor, queue = Predictor(ensemble, MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT.get()), RequestQueue()

    async def invocations(request: Request) -> Response:
        try:
            table = await read_table(request, reader)
            found = await wait_for(request, queue.join(predictor, table.posts))
            return Response(json.dumps({"predictions": rows(ensemble, found)}), media_type=JSON)
        except ClientDisconnect:
            return Response(None, GONE)
        except (UserError, StudyError) as fault:
            return Response(
                json.dumps(error(status := status_of(fault), str(fault))), status, media_type=JSON
            )

    return invocations
