"""The default recipe on nine shared tasks, each given to it as a bare table.

Train and dev are one table. TRAC-2's dev shares threads with train and its test doesn't, so the folds go by
thread. It adds each result to shared-tasks.csv as it finishes, and skips those that are already there.
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.commands import run_for_a_time
from benchmarks.measuring import machine
from pipelines.shipped import resolve
from study.data.benchmarks.catalogue import read_split, split_names

TASKS = resolve("benchmarks").spec.tasks


def write_tables(dataset: str, folder: Path) -> list[str]:
    """Returns the settings that name the tables' columns."""
    splits = {split: read_split(dataset, split) for split in split_names(dataset)}
    splits.pop("test").to_csv(folder / "test.csv", index=False)
    train = pd.concat(splits.values())
    train.to_csv(folder / "train.csv", index=False)
    return [f"{column}={column}" for column in train]


def scores(task: dict[str, Any]) -> dict[str, Any]:
    """In points, from a task of results.json."""
    metric, systems = task["metric"], task["systems"]
    chosen, linear = systems[task["chosen"]], systems[task["baselines"]["linear"]]
    test = chosen["test"]
    lead = test["versus"].get("linear", {}).get("interval")
    intervals = {"": test["interval"], "thread_": test["group_interval"], "lead_": lead}
    plain = task["families"]["linear"]["members"][0]["test"]  # by its largest probability
    found = {"score": test[metric], "linear": linear["test"][metric], "plain_linear": plain}
    for prefix, interval in intervals.items():
        found |= dict(zip((f"{prefix}low", f"{prefix}high"), interval or (), strict=False))
    found |= {"dev": chosen["dev"][metric], "linear_dev": linear["dev"][metric]}
    return {"chosen": task["chosen"]} | {key: round(100 * value, 2) for key, value in found.items()}


def measured(name: str, limit: str, folder: Path) -> dict[str, Any]:
    """It leaves the test predictions in the folder."""
    task = TASKS[name]
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        columns = write_tables(str(task.dataset), scratch)
        about = run_for_a_time(scratch, limit, scratch, f"metric={task.metric}", *columns)
        shutil.copy(scratch / "out/predictions/train.csv", folder / f"{name}.csv")
        results = json.loads((scratch / "out/results.json").read_text("utf-8"))["tasks"]["train"]
    return {"task": name, "limit": limit} | scores(results) | about | machine()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--time", default="10m")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[2] / "docs/results")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    file = options.folder / "shared-tasks.csv"
    rows = pd.read_csv(file).to_dict("records") if file.exists() else []
    for name in options.tasks:
        if not any(row["task"] == name for row in rows):
            rows.append(measured(name, options.time, options.folder))
            pd.DataFrame(rows).to_csv(file, index=False)
            print(rows[-1], flush=True)


if __name__ == "__main__":
    main()
