"""A task's rows, profiles and spec in the store, so that no later stage needs the files or a hub."""

import json
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.hashing import digest
from study.data.task import TaskData
from study.engine.format import FORMAT, Artifact, Tag
from study.engine.inputs import Inputs
from study.engine.store import Run, Store
from study.members.base import Family
from study.members.rows import Profile
from study.spec import Spec


def record_task(store: Store, spec: Spec, name: str, inputs: Inputs) -> Inputs:
    """Make these the task's current inputs. Earlier ones stay, for the members that trained on them."""
    data, families = inputs.data, spec.tasks[name].families
    header = {
        "format": FORMAT,
        "splits": list(data.splits),
        "labels": data.labels,
        "notes": data.notes,
        "unlabelled": inputs.unlabelled,
        "surveys": {_origin(name, families[name]): _to_json(s) for name, s in inputs.profiles.items()},
    }
    path = Artifact.INPUTS.format(key=digest(header, [rows.to_dict("list") for rows in data.splits.values()]))
    alone = spec.model_copy(update={"tasks": {name: spec.tasks[name]}}).model_dump_json(indent=2)
    run_id = store.folder(name)
    with store.lock:
        if store.files.needs_writing(run_id, path):
            with store.files.writing(run_id, path) as folder:
                (folder / Artifact.TASK).write_text(json.dumps(header))
                for split, rows in data.splits.items():
                    rows.to_parquet(folder / Artifact.SPLIT.format(split=split), index=False)
        # Here first: MLflow registers a new dataset by reading and then writing, at which workers would race.
        store.log_inputs(run_id, name, data, f"{run_id}/{path}")
        store.files.write_text(run_id, Artifact.TASK_SPEC, alone)
        tags = {
            Tag.ROLE: "task",
            Tag.INPUTS: path,
            Tag.TASK_KEY: digest(store.study, name),
            Tag.RECORDED: time.time(),
        }
        store.set_tags(run_id, tags)
    return replace(inputs, location=f"{run_id}/{path}")


def stored_specs(store: Store) -> list[Spec]:
    """For every task of every study, the spec that it was last run with."""
    current = {run.data.tags[Tag.TASK_KEY]: run for run in _by_age(store.find({Tag.ROLE: "task"}))}
    with store.lock:
        runs = [store.get(run.info.run_id) for run in current.values()]
        return [Spec.model_validate(store.files.read_json(run, Artifact.TASK_SPEC)) for run in runs]


def as_planned(store: Store, spec: Spec) -> Spec:
    """For a spec with a `time`: the same, but with the members of the plan that its task last ran."""
    specs = stored_specs(store) if spec.time else []
    stored = (each for each in specs if (each.name, [*each.tasks]) == (spec.name, [*spec.tasks]))
    if not (last := next(stored, None)):
        return spec
    planned = {key: getattr(last, key) for key in ("families", "tasks", "search", "combiners")}
    return spec.model_copy(update=planned | {"time": None})


def begun_tasks(store: Store, spec: Spec) -> Spec:
    """The spec without the tasks that no command has run yet, unless that is all of them."""
    begun = {
        name: task for name, task in spec.tasks.items() if store.find({Tag.TASK_KEY: digest(spec.name, name)})
    }
    return spec.model_copy(update={"tasks": begun or spec.tasks})


def stored_inputs(store: Store, spec: Spec, name: str) -> Inputs:
    """The task's current inputs. `mlflow run` may have put them in another experiment."""
    if not (runs := _by_age(store.find({Tag.TASK_KEY: digest(spec.name, name)}))):
        raise UserError(
            f'The store has nothing on the task "{name}" of "{spec.name}". Train its members with '
            "`study run`, or go to the folder that holds its mlflow.db, or set MLFLOW_TRACKING_URI."
        )
    path = runs[-1].data.tags[Tag.INPUTS]
    known = store.files.read_json(runs[-1], f"{path}/{Artifact.TASK}")["surveys"]
    origins = {name: _origin(name, family) for name, family in spec.tasks[name].families.items()}
    profiles = {family: _from_json(known[origin]) for family, origin in origins.items() if origin in known}
    data, unlabelled = stored_rows(store, location := f"{runs[-1].info.run_id}/{path}")
    return Inputs(data, profiles, unlabelled, location)


def stored_rows(store: Store, location: str) -> tuple[TaskData, tuple[str, ...]]:
    """The splits and the unlabelled posts."""
    run_id, _, path = location.partition("/")
    with store.files.reading(store.get(run_id), path) as folder:
        header = json.loads((folder / Artifact.TASK).read_bytes())
        splits = {
            split: pd.read_parquet(folder / Artifact.SPLIT.format(split=split)) for split in header["splits"]
        }
    return TaskData(splits, tuple(header["labels"]), tuple(header["notes"])), tuple(header["unlabelled"])


def _by_age(runs: list[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: float(run.data.tags[Tag.RECORDED]))


def _origin(name: str, family: Family) -> str:
    """Changes when a family's profile would. Files go by their last name, so that a study can move."""
    files = [Path(str(getattr(family, setting))).name for setting in family.pretrained]
    return digest(name, family.kind, family.normalize, files)


def _to_json(profile: Profile) -> dict[str, Any]:
    return asdict(profile) | {"lengths": None if profile.lengths is None else profile.lengths.tolist()}


def _from_json(fields: dict[str, Any]) -> Profile:
    profile = Profile(**fields)
    return profile if profile.lengths is None else replace(profile, lengths=np.array(profile.lengths))
