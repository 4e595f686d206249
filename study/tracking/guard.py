"""Putting the limits in front of MLflow's server, which has none and offers no hook."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from mlflow.exceptions import MlflowException

from study.core.errors import UserError
from study.serving.limits import Limits

SERVER = "mlflow.pyfunc.scoring_server.app"  # it loads the model as it is imported


def guard_server(text_columns: Sequence[str]) -> None:
    """Any other process is left as it is, so a caller in Python has no limits."""
    if SERVER not in sys.modules:
        return
    from fastapi import Request
    from mlflow.pyfunc import scoring_server

    limits = Limits.stated()
    invocations: Callable[..., Any] = scoring_server.invocations

    async def body(request: Request) -> bytes:
        """Past the limit it reads on but keeps nothing, since a client that is cut off sees no answer."""
        chunks, size = [], 0
        async for chunk in request.stream():
            if size <= limits.bytes:
                chunks.append(chunk)
            size += len(chunk)
        return b"".join(chunks)

    def checked(data: bytes, content_type: str | None, *rest: Any) -> Any:
        try:
            limits.require("bytes", len(data))
            limits.check(data, content_type or "", text_columns)
            data = limits.as_records(data, content_type or "", text_columns)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return invocations(data, content_type or "", *rest)

    Request.body = body  # type: ignore[method-assign, assignment]
    scoring_server.invocations = checked
