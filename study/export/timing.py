"""A saved model's memory and its time for one post, in a process that has loaded nothing else."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from study.analysis.results import Running
from study.core.errors import StudyError
from study.serving.ensemble import Ensemble

ROOT = Path(__file__).parents[2]  # the folder that holds this copy of the package
MEDIAN, P95 = (0.48, 0.5, 0.52), 0.95  # the share of posts that are shorter
ROUNDS, SECONDS = 7, 0.5  # after which no round starts


def running(folder: Path, posts: Sequence[str], device: str) -> Running:
    command = [sys.executable, "-m", __name__, str(folder.absolute()), device]
    asked = json.dumps(timed_posts(posts))
    done = subprocess.run(command, input=asked, capture_output=True, text=True, cwd=ROOT, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "It may have run out of memory."
        raise StudyError(f"The model did not answer in a process of its own. {cause}")
    found: Running = json.loads(done.stdout.splitlines()[-1])
    return found


def timed_posts(posts: Sequence[str]) -> list[str]:
    """Pick posts of median and then 95th-percentile length, which ranks latency better than a busy clock."""
    ranked = sorted(posts, key=len)
    return [ranked[int(share * len(ranked))] for share in (*MEDIAN, P95)]


def measured(answer: Callable[[list[str]], object], posts: Sequence[str]) -> Running:
    """Time `timed_posts` in this process. Each counts with its best time, as other work only ever adds."""

    def seconds(post: str) -> float:
        answer(["Another post, so that no answer is at hand."])
        started = perf_counter()
        answer([post])
        return perf_counter() - started

    rounds: list[list[float]] = []
    while len(rounds) < ROUNDS and sum(map(sum, rounds)) < SECONDS:
        rounds.append(list(map(seconds, posts)))
    *others, slow = (1000 * min(each) for each in zip(*rounds, strict=True))
    typical = median(others)
    return {"memory": psutil.Process().memory_info().rss, "ms": typical, "slow_ms": max(typical, slow)}


if __name__ == "__main__":
    print(json.dumps(measured(Ensemble(*sys.argv[1:]).answers, json.load(sys.stdin))))
