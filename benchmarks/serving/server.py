"""`study serve` beside `transformers.pipeline` behind FastAPI, `study predict`, and the model in Python."""

import argparse
import asyncio
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import STUDY
from benchmarks.markdown import markdown_table
from benchmarks.measuring import precision, processor
from benchmarks.serving.load import Reply, ask, mixed_posts, send, session, started
from study.core.machine import cores
from study.engine.processes.environment import child_environment, take_over_process
from study.members.transformer.encoders import shape_of
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE, checked_folder

CLIENTS, LONG_POSTS, LONG = 32, 100, 20_000  # the last in characters
BATCH_SIZES = (1, 4, 16)
TRIAL = 64  # posts, on which each of the peer's settings is tried


def posts_a_second(urls: list[str], posts: list[str]) -> float:
    replies: list[Reply] = []
    begun = time.perf_counter()
    asyncio.run(send(urls, iter(posts), CLIENTS, replies.append))
    if failed := [reply.status for reply in replies if reply.status != 200]:
        raise RuntimeError(f"{len(failed)} requests to {urls} failed, with the statuses {set(failed)}.")
    return len(posts) / (time.perf_counter() - begun)


def peer_at_its_best(encoder: str, posts: list[str], seconds: float) -> tuple[float, str]:
    """Try each fast precision and batch size, in one process and in one process for each core."""
    with ExitStack() as stack:
        settings = {}
        for dtype in dict.fromkeys(["float32", precision()]):
            command = [sys.executable, "-m", "benchmarks.serving.peer", encoder, dtype]
            urls = [stack.enter_context(started(command))[0] for _ in range(cores())]
            posts_a_second([f"{url}?threads=1&batch=1" for url in urls], posts[: 2 * cores()])
            for processes, batch in product({1, cores()}, BATCH_SIZES):
                threads = cores() // processes
                name = f"{dtype}, {processes} x {threads} threads, batches of {batch}"
                settings[name] = [f"{url}?{threads=}&{batch=}" for url in urls[:processes]]
        tried = {name: posts_a_second(urls, posts[:TRIAL]) for name, urls in settings.items()}
        print(*(f"{name}: {rate:.1f} posts a second" for name, rate in tried.items()), sep="\n", flush=True)
        best = sorted(tried, key=tried.__getitem__)[-2:]
        sent = posts[: max(int(2 * seconds * tried[best[-1]]), TRIAL)]  # all, unless the peer is far slower
        return max((posts_a_second(settings[name], sent), name) for name in best)


def on_a_file(model: Path, posts: list[str]) -> float:
    """Return the posts a second of `study predict`, less the time that it takes for a file of one post."""
    seconds = []
    with TemporaryDirectory() as scratch:
        for part in (posts[:1], posts[:1], posts):  # the first fills the disk's cache
            pd.DataFrame({"text": part}).to_csv(Path(scratch, "posts.csv"), index=False)
            command, begun = (
                [*STUDY, "predict", str(model), "posts.csv", "-o", "out.csv"],
                time.perf_counter(),
            )
            subprocess.run(command, cwd=scratch, env=child_environment(), check=True, capture_output=True)
            seconds.append(time.perf_counter() - begun)
    return (len(posts) - 1) / (seconds[2] - seconds[1])


async def singly(url: str, model: Ensemble, posts: list[str]) -> tuple[float, float, float]:
    """Return the median milliseconds over HTTP and in Python, and the median of each post's difference."""
    served, direct = [], []
    async with session() as link:
        for post in posts:
            served.append((await ask(link, url, post)).seconds * 1e3)
            begun = time.perf_counter()
            model.answers([post])
            direct.append((time.perf_counter() - begun) * 1e3)
    return median(served), median(direct), median(a - b for a, b in zip(served, direct, strict=True))


async def beside_long_posts(url: str, posts: list[str], seconds: float) -> list[float]:
    """Return the seconds that a post of the median length takes, for as long as long posts are waiting."""
    rng, taken, end = random.Random(0), list[float](), time.perf_counter() + seconds
    middle = sorted(posts, key=len)[len(posts) // 2 :][:20]
    async with session() as link:
        long = [" ".join(rng.choices(posts, k=LONG // 20))[:LONG] for _ in range(LONG_POSTS)]
        waiting = [asyncio.create_task(ask(link, url, post)) for post in long]
        for post in cycle(middle):
            await asyncio.sleep(rng.uniform(0.05, 0.2))
            if taken and (time.perf_counter() > end or all(task.done() for task in waiting)):
                break
            taken.append((await ask(link, url, post)).seconds)
        for task in waiting:
            task.cancel()
    return taken


def largest_encoder(model: Ensemble) -> str:
    names: set[str] = {name for members in model.members.values() if (name := members[0].family.hub_name)}
    return max(names, key=lambda name: shape_of(name, None).bulk)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a folder from `study export --out`")
    parser.add_argument("--table", default="edos", help="of the suite, whose test posts are sent")
    parser.add_argument("--encoder", help="the peer's (default: the model's largest)")
    parser.add_argument("--seconds", type=float, default=20, help="roughly, of each measurement")
    options = parser.parse_args()
    take_over_process()
    folder, every = checked_folder(options.model).resolve(), mixed_posts(options.table)
    model = Ensemble(folder / ENSEMBLE, "cpu")
    encoder = options.encoder or largest_encoder(model)
    with started([*STUDY, "serve", str(folder), "--port", "0", "--device", "cpu"]) as (url, _):
        posts = list(islice(every, max(int(options.seconds * posts_a_second([url], every[-TRIAL:])), TRIAL)))
        ours = posts_a_second([url], posts)
        served, direct, added = asyncio.run(singly(url, model, posts[: len(posts) // 2]))
        short = asyncio.run(beside_long_posts(url, every, options.seconds))
    file, (peer, setting) = on_a_file(folder, posts), peer_at_its_best(encoder, posts, options.seconds)
    texts = len(model.asked(posts).texts) / len(posts)
    print(
        f"\n{processor()}, {cores()} cores. {len(posts):,} posts, which are {texts:.1f} texts each", end=" "
    )
    print(f"with their passages, for {', '.join(model.members)}. The peer is {encoder} in {setting}.")
    rows = [
        ["", "`study serve`", "Against", "Result"],
        [
            f"Posts a second from {CLIENTS} clients, against the pipeline",
            f"{ours:.1f}",
            f"{peer:.1f}",
            f"{ours / peer:.2f} times",
        ],
        ["The same, against `study predict`", f"{ours:.1f}", f"{file:.1f}", f"{ours / file:.0%}"],
        [
            "One client's median ms, against Python",
            f"{served:.1f}",
            f"{direct:.1f}",
            f"{added:.1f} ms more for the median post",
        ],
        [
            f"Seconds for a short request beside {LONG_POSTS} long posts",
            f"{median(short):.2f}",
            "",
            f"At most {max(short):.2f} in {len(short)}",
        ],
    ]
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
