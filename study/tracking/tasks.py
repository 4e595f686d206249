"""A task's record: its rows and its families' surveys, so that no later stage needs the files or the hub."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Run

from study.data.task import TaskData
from study.errors import UserError
from study.hashing import digest
from study.inputs import Inputs
from study.members.base import Family
from study.members.rows import Survey
from study.spec import Spec
from study.tracking.store import FORMAT, Store


def record_task(store: Store, spec: Spec, name: str, inputs: Inputs) -> None:
    """Make these inputs the task's current ones. Earlier ones stay, for the members that trained on them."""
    data, families = inputs.data, spec.tasks[name].families
    header = {
        "format": FORMAT,
        "splits": list(data.splits),
        "labels": data.labels,
        "notes": data.notes,
        "unlabelled": inputs.unlabelled,
        "surveys": {_origin(name, families[name]): _to_json(s) for name, s in inputs.surveys.items()},
    }
    path = f"data/{digest(header, [rows.to_dict('list') for rows in data.splits.values()])}"
    run_id = store.folder(name)
    with store.lock:
        if store.client.get_run(run_id).data.tags.get("study.inputs") != path:
            with store.writing(run_id, path) as folder:
                (folder / "task.json").write_text(json.dumps(header))
                for split, rows in data.splits.items():
                    rows.to_parquet(folder / f"{split}.parquet", index=False)
        key = digest(store.study, name)
        store.set_tags(run_id, {"study.inputs": path, "study.task_key": key, "study.recorded": time.time()})


def task_run(store: Store, name: str) -> Run:
    """The run with the task's current inputs. `mlflow run` may have put it in another experiment."""
    runs = store.find(task_key=digest(store.study, name))
    if not runs:
        raise UserError(
            f'The store has nothing on the task "{name}" of "{store.study}". Train its members with `study run`, '
            "or go to the folder that holds its mlflow.db, or set MLFLOW_TRACKING_URI."
        )
    return max(runs, key=lambda run: float(run.data.tags.get("study.recorded", 0)))


def stored_inputs(store: Store, spec: Spec, name: str) -> Inputs:
    run = task_run(store, name)
    path = run.data.tags["study.inputs"]
    header = store.read_json(run, f"{path}/task.json")
    known = header["surveys"]
    origins = {name: _origin(name, family) for name, family in spec.tasks[name].families.items()}
    surveys = {family: _from_json(known[origin]) for family, origin in origins.items() if origin in known}
    return Inputs(stored_data(store, run, path), surveys, tuple(header["unlabelled"]))


def stored_data(store: Store, run: Run, path: str) -> TaskData:
    with store.reading(run, path) as folder:
        header = json.loads((folder / "task.json").read_bytes())
        splits = {split: pd.read_parquet(folder / f"{split}.parquet") for split in header["splits"]}
    return TaskData(splits, tuple(header["labels"]), tuple(header["notes"]))


def _origin(name: str, family: Family) -> str:
    """Changes when a family's survey would. Files go by their last name, so that a study can move."""
    files = [Path(str(getattr(family, setting))).name for setting in family.pretrained]
    return digest(name, family.kind, family.normalize, files)


def _to_json(survey: Survey) -> dict[str, Any]:
    return asdict(survey) | {"lengths": None if survey.lengths is None else survey.lengths.tolist()}


def _from_json(survey: dict[str, Any]) -> Survey:
    return Survey(**survey | {"lengths": None if survey["lengths"] is None else np.array(survey["lengths"])})
