"""A default model's size, memory and time for a post, beside a base encoder under `transformers.pipeline`."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.commands import STUDY
from benchmarks.markdown import markdown_table
from benchmarks.measuring import hardware, precision
from benchmarks.tables import table_folder, train_and_test
from study.core.files import bytes_in
from study.export.timing import ROOT, running, timed_posts
from study.members.transformer.encoders import load_encoder
from study.serving.saved import ENSEMBLE, checked_folder

ROUNDS = 5  # in each of which every contender gets a fresh process
OURS = "The default model"
COLUMNS = {
    "bytes": ("MB", 1e6),
    "memory": ("MB of memory", 1e6),
    "ms": ("Median latency, ms", 1),
    "slow_ms": ("95th-percentile latency, ms", 1),
}


def trained(table: str, limit: str, scratch: Path) -> Path:
    train = str(table_folder(table) / "train.csv")
    for words in (["run", train, "--time", limit], ["export", train, "--out", "model"]):
        subprocess.run([*STUDY, *words], cwd=scratch, check=True)
    return scratch / "model/train"


def under_pipeline(encoder: str, dtype: str, posts: list[str]) -> Any:
    command = [sys.executable, "-m", "benchmarks.serving.stock", encoder, dtype]
    asked = json.dumps(timed_posts(posts))
    return json.loads(
        subprocess.check_output(command, input=asked, text=True, cwd=ROOT, stderr=subprocess.DEVNULL)
    )


def compared(model: Path, encoder: str, posts: list[str], rounds: int) -> dict[str, dict[str, float]]:
    """Each contender's medians. The pipeline runs in each precision that is fast here."""
    weights = load_encoder(encoder)[0].num_parameters()
    taken: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for _ in range(rounds):
        taken[OURS].append({"bytes": bytes_in(model), **running(model / ENSEMBLE, posts, "cpu")})
        for dtype in dict.fromkeys(["float32", precision()]):
            size = weights * getattr(torch, dtype).itemsize
            taken[f"The pipeline in {dtype}"].append({"bytes": size, **under_pipeline(encoder, dtype, posts)})
    return {
        name: {key: median(each[key] for each in found) for key in COLUMNS} for name, found in taken.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", default="ethos", help="of the suite, whose test posts are timed")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--model", help="a folder from `study export --out`, in place of a new run")
    parser.add_argument(
        "--encoder", default="intfloat/e5-base-v2", help="for English, unless another is named"
    )
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    posts = list(train_and_test(options.table)[1]["text"])
    with TemporaryDirectory() as scratch:
        model = checked_folder(options.model or str(trained(options.table, options.time, Path(scratch))))
        found = compared(model, options.encoder, posts, options.rounds)
    rows = [["", *(title for title, _ in COLUMNS.values())]]
    rows += [
        [name, *(f"{each[key] / unit:,.0f}" for key, (_, unit) in COLUMNS.items())]
        for name, each in found.items()
    ]
    ours = found.pop(OURS)
    rows += [
        [f"Against t{name[1:]}", *(f"{ours[key] / each[key]:.2f}" for key in COLUMNS)]
        for name, each in found.items()
    ]
    print(hardware(torch.device("cpu")), options.encoder, "\n" + markdown_table(rows))


if __name__ == "__main__":
    main()
