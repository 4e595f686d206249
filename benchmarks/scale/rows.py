"""How `study member` and `study predict` grow with ten times the rows."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import cost_on_one_thread
from pipelines.shipped import SHIPPED

ROWS = 10_000
SPEC = """\
name: rows
tasks: {posts: {train: posts.csv}}
families:
  bert: {kind: transformer, encoder: google/bert_uncased_L-2_H-128_A-2, epochs: 1}
  linear: {kind: linear}
launcher: {kind: inline, threads: 1}
"""
COMMANDS = {
    "member": ["member", "spec.yaml"],
    "member_on_trunk": ["member", "spec.yaml", "--set", "families.bert.frozen_layers=1"],
    "predict": ["predict", "posts", "posts.csv", "-o", "answers.csv"],
}


def write_posts(path: Path, rows: int) -> None:
    posts = pd.read_csv(SHIPPED / "forum.csv").sample(rows, replace=True, random_state=0, ignore_index=True)
    posts.assign(id=posts.index, text=posts["text"] + " " + posts.index.astype(str)).to_csv(path, index=False)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "spec.yaml").write_text(SPEC)
        write_posts(folder / "posts.csv", 600)
        cost_on_one_thread(folder, "bag", "spec.yaml")
        cost_on_one_thread(folder, "export", "spec.yaml", "--system", "all/family", "--out", ".")
        costs = {}
        for rows in (ROWS, 10 * ROWS):
            write_posts(folder / "posts.csv", rows)
            for name, words in COMMANDS.items():
                seconds, megabytes = costs[name, rows] = cost_on_one_thread(folder, *words)
                print(f"{name}, {rows:,} rows: {seconds:.1f} s, {megabytes:,.0f} MB")
    ratios = {
        f"{name}_{measure}": round(costs[name, 10 * ROWS][at] / costs[name, ROWS][at], 2)
        for name in COMMANDS
        for at, measure in enumerate(("time", "memory"))
    }
    print(json.dumps(ratios))


if __name__ == "__main__":
    main()
