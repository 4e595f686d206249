"""One encoder under `transformers.pipeline` behind FastAPI, which batches the requests that are waiting.

A request's address names the threads and the batch size, so that one process can be tried in each setting.
"""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers
import uvicorn
from fastapi import FastAPI, Request

from benchmarks.serving.speed import by_length


def build_app(pipeline: Any) -> FastAPI:
    app, worker = FastAPI(), ThreadPoolExecutor(1)
    waiting: list[tuple[str, asyncio.Future[Any]]] = []
    turn = asyncio.Lock()

    def answered(texts: list[str], threads: int, batch: int) -> Any:
        torch.set_num_threads(threads)
        return by_length(pipeline, batch, texts)

    @app.post("/invocations")
    async def invocations(request: Request, threads: int, batch: int) -> Any:
        loop = asyncio.get_running_loop()
        waiting.append(((await request.json())["inputs"][0], own := loop.create_future()))
        async with turn:
            if not own.done():
                taken, waiting[:] = waiting.copy(), []
                found = await loop.run_in_executor(
                    worker, answered, [text for text, _ in taken], threads, batch
                )
                for (_, result), answer in zip(taken, found, strict=True):
                    result.set_result(answer)
        return {"predictions": [own.result()]}

    return app


if __name__ == "__main__":
    encoder, precision = sys.argv[1:]
    stock = transformers.pipeline(
        "text-classification", encoder, device="cpu", dtype=getattr(torch, precision)
    )
    uvicorn.run(build_app(stock), port=0, access_log=False)
