"""Steady load on `study serve`, with a promotion in the middle: its errors and its memory over time."""

import argparse
import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count, cycle, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.commands import STUDY
from benchmarks.markdown import markdown_table
from benchmarks.serving.load import Reply, mixed_posts, send, started
from study.engine.processes.environment import take_over_process
from study.serving.saved import checked_folder

NAME, ALIAS, PERIODS = "soak", "champion", 12


async def soak(
    url: str,
    server: psutil.Process,
    posts: list[str],
    options: argparse.Namespace,
    promote: Callable[[], object],
) -> None:
    begun, replies, statuses = time.monotonic(), list[Reply](), Counter[int]()
    seen: dict[str, float] = {}  # when each version first answered

    def note(reply: Reply) -> None:
        replies.append(reply)
        statuses[reply.status] += 1
        seen.setdefault(reply.version, time.monotonic())

    # No post comes twice, so a cache that grows would show.
    endless = (f"{post} {number}" for post, number in zip(cycle(posts), count()))
    sent = takewhile(lambda _: time.monotonic() < begun + options.seconds, endless)
    load, promoted = asyncio.create_task(send([url], sent, options.clients, note)), 0.0
    print(
        markdown_table([["Minute", "Requests", "Errors", "Median ms", "Versions", "MB of memory"]]),
        flush=True,
    )
    for period in range(1, PERIODS + 1):
        await asyncio.sleep(begun + options.seconds * period / PERIODS - time.monotonic())
        cells = [
            f"{(time.monotonic() - begun) / 60:.1f}",
            f"{len(replies):,}",
            f"{sum(reply.status != 200 for reply in replies):,}",
            f"{median([reply.seconds for reply in replies] or [0]) * 1e3:,.0f}",
            ", ".join(sorted({reply.version for reply in replies} - {""})),
            f"{server.memory_info().rss / 1e6:,.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        replies.clear()
        if period == PERIODS // 2:
            await asyncio.to_thread(promote)
            promoted = time.monotonic()
    await load
    failures = {status: requests for status, requests in statuses.items() if status != 200}
    print(f"\n{sum(failures.values()):,} of {statuses.total():,} requests failed. By status: {failures}")
    first = seen.get(f"{NAME}/2")
    print(
        f"The new version answered {first - promoted:.0f} s after its promotion."
        if first
        else "The new version never answered."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a folder from `study export --out`, registered twice")
    parser.add_argument("--table", default="edos", help="of the suite, whose test posts are sent")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    options.seconds = options.minutes * 60
    take_over_process()
    from study.tracking import aliases  # MLflow reads its settings as it is imported
    from study.tracking.store import MlflowStore

    with TemporaryDirectory() as scratch:
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        (store := MlflowStore()).client.create_registered_model(NAME)
        for _ in range(2):
            store.client.create_model_version(NAME, str(checked_folder(options.model).resolve()))
        aliases.promote(store, NAME, ALIAS, "1")
        command = [*STUDY, "serve", f"models:/{NAME}@{ALIAS}", "--port", "0", "--log", "log"]
        with started(command, Path(scratch)) as (url, server):
            promote = partial(aliases.promote, store, NAME, ALIAS, "2")
            asyncio.run(soak(url, server, mixed_posts(options.table), options, promote))


if __name__ == "__main__":
    main()
