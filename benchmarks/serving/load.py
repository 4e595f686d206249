"""Servers on loopback, posts of mixed length, and clients that each send one post at a time."""

import asyncio
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import aiohttp
import psutil

from benchmarks.tables import train_and_test
from study.engine.processes.environment import child_environment

JOINED = 20  # one post in so many is five posts long


class Reply(NamedTuple):
    seconds: float
    status: int  # 0 if the connection failed
    version: str = ""


def mixed_posts(table: str) -> list[str]:
    """Return a table's test posts, with some joined into longer ones."""
    posts, rng = list(train_and_test(table)[1]["text"]), random.Random(0)
    return [post if (at + 1) % JOINED else " ".join(rng.sample(posts, 5)) for at, post in enumerate(posts)]


@contextmanager
def started(command: Sequence[str], folder: Path | None = None) -> Iterator[tuple[str, psutil.Process]]:
    """Run a server that prints its address, and give its /invocations and its process."""
    environment = child_environment() | {"STUDY_API_KEY": ""}
    with NamedTemporaryFile("w") as output:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)
        try:
            while not (address := re.search(r"http://127.0.0.1:\d+", said := Path(output.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(said)
                time.sleep(0.2)
            yield f"{address[0]}/invocations", process
        finally:
            process.kill()
            process.wait()


def session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


async def ask(link: aiohttp.ClientSession, url: str, post: str) -> Reply:
    begun, status = time.perf_counter(), 0
    try:
        async with link.post(url, json={"inputs": [post]}) as reply:
            body: dict[str, Any] = await reply.json()
            status = reply.status
    except (aiohttp.ClientError, TimeoutError):
        body = {}
    return Reply(time.perf_counter() - begun, status, body.get("model_version", ""))


async def send(
    urls: Sequence[str], posts: Iterator[str], clients: int, note: Callable[[Reply], None]
) -> None:
    """Send all the posts, from clients that are shared evenly among the addresses."""

    async def client(url: str) -> None:
        for post in posts:
            note(await ask(link, url, post))

    async with session() as link:
        await asyncio.gather(*(client(urls[number % len(urls)]) for number in range(clients)))
