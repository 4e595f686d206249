"""Cross-validate a spec over its tasks' groups, such as threads. No test post or label takes part.

Each fold holds out whole groups of train and dev, and what is left keeps its split. So dev comes from the
training groups and the scored posts don't, as in TRAC-2.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from sklearn.model_selection import GroupKFold

from pipelines.cli import main as study
from study.core.metrics import METRICS
from study.data.load import load_task
from study.spec import Task, load_spec

FOLDS = 3


def folded(name: str, task: Task, folder: Path) -> dict[str, dict[str, Any]]:
    """A task for each fold, whose tables are written to the folder."""
    splits = load_task(task).splits
    rows = pd.concat([splits[split].assign(split=split) for split in ("train", "dev")], ignore_index=True)
    families = {key: family.model_dump(mode="json") for key, family in task.families.items()}
    shared = {"metric": task.metric, "families": families, "id": "id", "group": "group"}
    tasks = {}
    for number, (_, held) in enumerate(GroupKFold(FOLDS).split(rows, groups=rows["group"])):
        fold, files = f"{name}-{number}", {}
        for split, part in rows.groupby(rows["split"].mask(rows.index.isin(held), "test")):
            files[split] = f"{fold}-{split}.parquet"
            part[["id", "text", "label", "group"]].to_parquet(folder / files[split], index=False)
        tasks[fold] = shared | files
    return tasks


def held_out_scores(results: dict[str, Any]) -> pd.DataFrame:
    """By system, the mean of the folds' scores."""
    scores = [
        (system, f"{fold.rpartition('-')[0]} {metric}", 100 * scored["test"][metric])
        for fold, task in results["tasks"].items()
        for system, scored in task["systems"].items()
        for metric in METRICS
    ]
    return pd.DataFrame(scores, columns=["system", "task", "score"]).pivot_table("score", "system", "task")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path)
    parser.add_argument("folder", type=Path, help="for the folds' tables, their spec and the report")
    parser.add_argument("--task", action="append", default=[])
    options = parser.parse_args()
    spec, folder = load_spec(options.spec, tasks=options.task), options.folder
    folder.mkdir(parents=True, exist_ok=True)
    blocks: dict[str, Any] = spec.model_dump(mode="json") | {"name": f"{spec.name}-unseen", "tasks": {}}
    blocks["analysis"]["score_test"] = True  # it is made of training rows
    for name, task in spec.tasks.items():
        blocks["tasks"] |= folded(name, task, folder)
    (folder / "folds.yaml").write_text(yaml.safe_dump(blocks, sort_keys=False))
    study(["run", str(folder / "folds.yaml"), "--out", str(folder)])
    print(held_out_scores(json.loads((folder / "results.json").read_text())).round(1).to_string())


if __name__ == "__main__":
    main()
