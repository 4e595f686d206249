"""Time and peak memory of sampling from a generated file of SOLID's size."""

import argparse
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

MOST_MEGABYTES = 2000
WORDS = ("@USER", "you", "people", "never", "listen", "really,", '"quoted"', "honestly", "café", "😂", "#tag")


def generate(path: Path, rows: int) -> None:
    draw = random.Random(0)
    posts = [" ".join(draw.choices(WORDS, k=draw.randint(4, 24))) for _ in range(10_007)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id\ttext\taverage\tstd\n")
        for row in range(rows):
            file.write(f"{10**18 + row}\t{posts[row % len(posts)]} {row}\t{draw.random():.6f}\t0.185\n")


def measure(path: Path, rows: int) -> dict[str, float]:
    # Imported here so that the parent, whose memory the child's peak would inherit, stays small.
    from study.data.benchmarks.solid import sample_solid
    from study.data.settings import Solid

    start = time.perf_counter()
    sample = sample_solid(Solid(path=path, rows=rows), "a", [])
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "sampled": len(sample),
        "seconds": round(seconds, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(peak / 1e6),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=9_000_000)
    parser.add_argument("--sample", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task_a_distant.tsv")
        generate(path, arguments.rows)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            measured = child.submit(measure, path, arguments.sample).result()
        result = {"rows": arguments.rows, "file_mb": round(path.stat().st_size / 1e6)} | measured
    print("{sampled:,} of {rows:,} rows ({file_mb:,} MB): {seconds} s, peak {peak_mb:,} MB".format(**result))
    print(json.dumps(result))
    return int(result["peak_mb"] >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
