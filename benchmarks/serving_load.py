"""Eight clients on `mlflow models serve`, with bad requests among the good."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from study.core.metrics import Floats

CLIENTS = 8
BAD_EVERY = 25  # requests


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, int]]:
    """The port on loopback, and the id of the process that holds the model."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", ".", "--env-manager", "local"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "STUDY_DEVICE": "cpu"}
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    process = psutil.Popen([*command, "-p", str(port)], cwd=model, env=os.environ | path, **quiet)
    try:
        while not _listens(port):
            if process.poll() is not None:
                raise RuntimeError(f"The server of {model} did not start.")
            time.sleep(0.05)
        yield port, max(process.children(recursive=True), key=lambda each: each.memory_info().rss).pid
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


def peak_megabytes(process: int) -> float:
    """On Linux."""
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def ask(port: int, posts: list[Any] | bytes) -> tuple[int, Any]:
    """The status, which is 0 for a lost request, and the reply."""
    with suppress(OSError, HTTPException, ValueError), closing(HTTPConnection("127.0.0.1", port, 60)) as link:
        link.request("POST", "/invocations", _body(posts), {"Content-Type": "application/json"})
        reply = link.getresponse()
        return reply.status, json.load(reply)
    return 0, None


def under_load(model: Path, texts: list[str], expected: Floats, seconds: float) -> dict[str, float]:
    """A good request is one post, and is lost unless its first probability comes back as expected."""
    posts: list[Any] = [["word " * 4_000_000], ["x" * 60_000], ["x"] * 20_000, [["a", "b"]], [{"a": 1}], b"{"]
    bad = list(map(_body, posts))
    answered, refused, lost, let_in = (list[float]() for _ in range(4))

    def client(first: int) -> None:
        for at in count(first, CLIENTS):
            if (started := time.perf_counter()) > end:
                return
            if at % BAD_EVERY == 0:
                status, _ = ask(port, bad[at // BAD_EVERY % len(bad)])
                (refused if status == 400 else let_in).append(time.perf_counter() - started)
            else:
                status, reply = ask(port, [texts[at % len(texts)]])
                is_right = (
                    status == 200 and abs(reply["predictions"][0]["p_a"] - expected[at % len(texts)]) < 1e-4
                )
                (answered if is_right else lost).append(time.perf_counter() - started)

    with serving(model) as (port, worker), ThreadPoolExecutor(CLIENTS) as pool:
        ask(port, texts[:1])
        before, end = peak_megabytes(worker), time.perf_counter() + seconds
        list(pool.map(client, range(CLIENTS)))
        after = peak_megabytes(worker)
    found = {
        "good_a_second": len(answered) / seconds,
        "median_ms": 1000 * float(np.median(answered)),
        "p99_ms": 1000 * float(np.quantile(answered, 0.99)),
        "good_lost": len(lost),
        "bad_refused": len(refused),
        "bad_not_refused": len(let_in),
        "refusal_median_ms": 1000 * float(np.median(refused)),
        "mb_before_load": before,
        "mb_at_peak": after,
    }
    print(f"{CLIENTS} clients:", ", ".join(f"{name} {value:.0f}" for name, value in found.items()))
    return found


def _body(posts: list[Any] | bytes) -> bytes:
    return posts if isinstance(posts, bytes) else json.dumps({"inputs": {"text": posts}}).encode()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
