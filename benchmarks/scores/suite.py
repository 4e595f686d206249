"""The default recipe beside its peers on six small tables, with the same cores and the same time.

It adds each result to docs/results/suite.csv as it finishes, and skips those that are already there.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import machine, run_in_subprocess
from benchmarks.runs import default_run
from benchmarks.scores.peers import PEERS
from benchmarks.tables import TABLES, read_text_table, table_folder, train_and_test
from study.analysis.stats.bootstrap import Bootstrap, Estimate
from study.spec.duration import seconds_in

RESULTS = Path(__file__).parents[2] / "docs/results/suite.csv"
ANSWERS = RESULTS.with_suffix("")  # each run's class numbers, for paired differences
OURS = {"ours": (), "ours-100MB": ("export.max_size=100MB",)}  # the settings of each of our runs


def _answers_file(table: str, tool: str, limit: str) -> Path:
    return ANSWERS / table / f"{tool}-{limit}.npy"


def ours(name: str, folder: Path, limit: str) -> tuple[list[str], dict[str, Any]]:
    run = default_run(folder, limit, *OURS[name])
    return list(read_text_table(run.folder / "out/predictions/train.csv")["label"]), run.costs


def peer(name: str, train: pd.DataFrame, posts: list[str], limit: str) -> tuple[list[str], dict[str, Any]]:
    """It is not charged for its imports or for timing the encoders, and it writes no report or model."""
    started, (targets, labels) = time.monotonic(), pd.factorize(train["label"], sort=True)
    numbers, settings = PEERS[name](list(train["text"]), targets, posts, seconds_in(limit))
    return list(labels[numbers]), {"seconds": round(time.monotonic() - started), "settings": settings}


def scored(table: str, tool: str, limit: str) -> Estimate:
    """A table's tools meet the same draws, which pairs them."""
    train, test = (rows["label"] for rows in train_and_test(table))
    labels = pd.Index(np.unique(train))
    draws = Bootstrap(labels.get_indexer(test), len(labels), 1000, 0)
    return draws.fixed(np.load(_answers_file(table, tool, limit)).astype(int))["macro_f1"]


def measured(table: str, tool: str, limit: str) -> dict[str, Any]:
    train, test = train_and_test(table)
    if tool in OURS:
        answers, about = ours(tool, table_folder(table), limit)
    else:
        answers, about = run_in_subprocess(peer, tool, train, list(test["text"]), limit)
    labels = pd.Index(np.unique(train["label"]))
    np.save(_answers_file(table, tool, limit), labels.get_indexer(answers).astype(np.uint8))
    estimate = scored(table, tool, limit)
    scores = dict(
        zip(("macro_f1", "low", "high"), (float(estimate.value), *estimate.interval()), strict=True)
    )
    return (
        {"table": table, "tool": tool, "limit": limit}
        | {key: round(100 * value, 1) for key, value in scores.items()}
        | about
        | machine()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--tools", nargs="+", choices=[*OURS, *PEERS], default=["ours", *PEERS])
    parser.add_argument("--time", default="10m")
    options = parser.parse_args()
    rows = pd.read_csv(RESULTS).to_dict("records") if RESULTS.exists() else []
    for table in options.tables:
        (ANSWERS / table).mkdir(parents=True, exist_ok=True)
        for tool in options.tools:
            if not any(
                (row["table"], row["tool"], row["limit"]) == (table, tool, options.time) for row in rows
            ):
                rows.append(measured(table, tool, options.time))
                pd.DataFrame(rows).to_csv(RESULTS, index=False)
                print(rows[-1], flush=True)


if __name__ == "__main__":
    main()
