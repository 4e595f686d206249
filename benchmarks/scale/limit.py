"""Whether a command keeps its time on a very large table, and on very long posts.

The posts are joined from `emotion`'s training tweets, so the scores mean nothing.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import run_for_a_time
from benchmarks.tables import train_and_test
from study.spec.duration import seconds_in

SHAPES = {"large": (100_000, 2), "long": (3000, 60)}  # posts, and the tweets in each
TEST_SHARE = 0.1


def joined(tweets: pd.DataFrame, posts: int, each: int) -> pd.DataFrame:
    """A post is tweets of one label."""
    drawn = tweets.sample(posts * each, replace=True, random_state=0).sort_values("label", kind="stable")
    groups = drawn.reset_index(drop=True).groupby(lambda row: row // each)
    return groups.agg({"text": " ".join, "label": "first"}).sample(frac=1, random_state=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--time", default="3m")
    options = parser.parse_args()
    tweets, _ = train_and_test("emotion")
    for shape in options.shapes:
        table = joined(tweets, *SHAPES[shape])
        held = round(TEST_SHARE * len(table))
        with TemporaryDirectory() as folder:
            table[:held].to_csv(Path(folder, "test.csv"), index=False)
            table[held:].to_csv(Path(folder, "train.csv"), index=False)
            about = run_for_a_time(Path(folder), options.time, Path(folder))
        print(shape, f"took {about['seconds'] / seconds_in(options.time):.2f} of its limit:", about)


if __name__ == "__main__":
    main()
