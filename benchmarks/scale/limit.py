"""Whether a command reads every row and keeps its time, on very large tables and on very long posts.

A post is some of `emotion`'s training tweets and one of `banking`'s queries, so the scores mean nothing.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.commands import run_for_a_time
from benchmarks.tables import train_and_test
from study.spec.duration import seconds_in

TEST_SHARE = 0.1


class Shape(NamedTuple):
    rows: int  # in the training file
    tweets: int  # in each post
    classes: int


SHAPES = {"two": Shape(100_000, 2, 2), "many": Shape(100_000, 2, 280), "long": Shape(3000, 60, 4)}


def joined(posts: int, shape: Shape) -> pd.DataFrame:
    """A post's class goes by its first tweet's emotion and, if there are more classes, its query's intent."""
    rng, tweets, queries = (
        np.random.default_rng(0),
        train_and_test("emotion")[0],
        train_and_test("banking")[0],
    )
    drawn, asked = (
        rng.integers(len(tweets), size=(posts, shape.tweets)),
        rng.integers(len(queries), size=posts),
    )
    parts = np.column_stack([tweets["text"].to_numpy()[drawn], queries["text"].to_numpy()[asked]])
    (emotions, names), intents = pd.factorize(tweets["label"]), pd.factorize(queries["label"])[0]
    classes = (emotions[drawn[:, 0]] + len(names) * intents[asked]) % shape.classes
    return pd.DataFrame({"text": list(map(" ".join, parts)), "label": [f"class {n}" for n in classes]})


def write_tables(shape: Shape, folder: Path) -> None:
    table = joined(round((1 + TEST_SHARE) * shape.rows), shape)
    table[: shape.rows].to_csv(folder / "train.csv", index=False)
    table[shape.rows :].to_csv(folder / "test.csv", index=False)


def rows_read(results: Path) -> dict[str, Any]:
    """The rows of each split, and how many of train's each family fitted on."""
    [task] = json.loads(results.read_text())["tasks"].values()
    train = task["rows"]["train"]
    most = {name: family["settings"].get("most_rows") or train for name, family in task["families"].items()}
    return {"rows": task["rows"], "read": {name: min(rows, train) for name, rows in most.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--time", default="3m")
    options = parser.parse_args()
    for name in options.shapes:
        with TemporaryDirectory() as scratch:
            write_tables(SHAPES[name], folder := Path(scratch))
            about = run_for_a_time(folder, options.time, folder) | rows_read(folder / "out/results.json")
        print(SHAPES[name], f"took {about['seconds'] / seconds_in(options.time):.2f} of its limit:", about)


if __name__ == "__main__":
    main()
