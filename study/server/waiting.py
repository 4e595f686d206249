"""Waiting for a request's body and for its prediction, as every route does, on our server or on MLflow's."""

import asyncio
from concurrent.futures import Future
from typing import Any

from starlette.requests import ClientDisconnect, Request

from study.server.limits import Limits
from study.server.tables import JSON, Table, TableReader
from study.serving.ensemble import Prediction

GONE = 499  # the usual status for a client that left
SMALL = 20_000  # bytes of JSON that take less time to read than to hand to a thread


async def read_body(request: Request, limits: Limits) -> bytes:
    """Read the body. Past the limit, read on but keep nothing, as a client that is cut off sees no answer."""
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) <= limits.bytes:
            chunks.append(chunk)
    limits.require("bytes", size)
    return b"".join(chunks)


async def read_table(request: Request, reader: TableReader) -> Table:
    body, kind = await read_body(request, reader.limits), request.headers.get("content-type", "")
    if len(body) < SMALL and kind.startswith(JSON):
        return reader.read(body, kind)
    return await asyncio.to_thread(reader.read, body, kind)


async def wait_for(request: Request, result: Future[Prediction]) -> Prediction:
    """Return a queued request's prediction. Its work is cancelled if the client leaves or time runs out."""
    found = asyncio.wrap_future(result)
    gone = asyncio.ensure_future(request.receive())  # MLflow's time-out also comes as this
    either: list[asyncio.Future[Any]] = [found, gone]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if found.done():
            return await found
        raise ClientDisconnect
    finally:
        found.cancel()
        gone.cancel()
