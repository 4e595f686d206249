"""A task's rows, profiles and spec in the store, so that no later stage needs the files or a hub."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.core.errors import StudyError, UserError
from study.core.hashing import digest
from study.core.terminal import err
from study.data.columns.posts import SINGLE_TEXT
from study.data.settings import Source
from study.data.task import TaskData
from study.members.base import Family
from study.members.rows import Profile
from study.plan.inputs import Inputs
from study.spec import Spec, Task
from study.store.contract import Run, Store
from study.store.format import TASK_FORMAT, Artifact, Tag
from study.text.rules import Rule


def record_task(store: Store, spec: Spec, name: str, inputs: Inputs) -> Inputs:
    """Make these the task's current inputs. Earlier ones stay, for the members that trained on them."""
    data, families = inputs.data, spec.tasks[name].families
    header = {
        "format": TASK_FORMAT,
        "splits": list(data.splits),
        "labels": data.labels,
        "notes": data.notes,
        "warnings": data.warnings,
        "separator": data.separator,
        "text_columns": data.text_columns,
        "columns": data.columns,
        "unlabelled": inputs.unlabelled,
        "surveys": {_profile_key(name, families[name]): _to_json(s) for name, s in inputs.profiles.items()},
    } | {key: value for key in ("agreement", "rules") if (value := getattr(data, key))}
    path = Artifact.INPUTS.format(key=digest(header, [rows.to_dict("list") for rows in data.splits.values()]))
    alone = spec.model_copy(update={"tasks": {name: spec.tasks[name]}}).model_dump_json(indent=2)
    run_id = store.folder(name)
    with store.lock:
        previous = _last_different(store, spec, name, data)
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
            Tag.LOCATION + _settings_key(spec.tasks[name]): f"{run_id}/{path}",
            **({Tag.PREVIOUS + path: previous} if previous else {}),
        }
        store.set_tags(run_id, tags)
    return replace(inputs, location=f"{run_id}/{path}")


def _last_different(store: Store, spec: Spec, name: str, data: TaskData) -> str | None:
    """Return the location of the latest rows that differ from these."""
    for current in locations(store, spec.name, name)[:1]:
        with suppress(StudyError):
            before = stored_rows(store, current)[0]
            same_rows = before.fingerprint() == data.fingerprint()
            is_same = same_rows and _test_labels(before) == _test_labels(data)
            return _previous_location(store, current) if is_same else current
    return None


def _test_labels(data: TaskData) -> list[str]:
    return list(data.splits["test"]["label"]) if data.is_labelled("test") else []


def _previous_location(store: Store, location: str) -> str | None:
    run_id, _, path = location.partition("/")
    return store.get(run_id).data.tags.get(Tag.PREVIOUS + path)


def previous_rows(store: Store, location: str) -> TaskData | None:
    with suppress(StudyError):
        if location and (previous := _previous_location(store, location)):
            return stored_rows(store, previous)[0]
    return None


def locations(store: Store, study: str, name: str) -> list[str]:
    """Return where all the task's rows are, current first. `mlflow run` may have used another experiment."""
    return _locations(task_runs(store, study, name))


def other_locations(store: Store, study: str, name: str) -> list[str]:
    runs = store.find({Tag.ROLE: "task"})
    return _locations([run for run in runs if run.data.tags[Tag.TASK_KEY] != digest(study, name)])


def _locations(runs: list[Run]) -> list[str]:
    prefix = Tag.CHECKSUMS + Artifact.INPUTS.format(key="")
    found = []
    for run in runs:
        paths = [tag.removeprefix(Tag.CHECKSUMS) for tag in run.data.tags if tag.startswith(prefix)]
        found += [f"{run.info.run_id}/{path}" for path in [run.data.tags[Tag.INPUTS], *sorted(paths)]]
    return list(dict.fromkeys(found))


def task_runs(store: Store, study: str, name: str) -> list[Run]:
    """Return the task's runs, latest first."""
    return _by_age(store.find({Tag.TASK_KEY: digest(study, name)}))[::-1]


def record_plan(store: Store, candidates: Spec, plan: Spec) -> None:
    [name] = candidates.tasks
    with store.files.writing(store.folder(name), _plan_path(candidates)) as folder:
        (folder / Artifact.TASK_SPEC).write_text(plan.model_dump_json(indent=2), "utf-8")


def _plan_path(candidates: Spec) -> str:
    return Artifact.TASK_PLAN.format(key=_settings_key(*candidates.tasks.values()))


def stored_specs(store: Store) -> list[Spec]:
    """Return the spec that each task of every study was last run with."""
    current = {run.data.tags[Tag.TASK_KEY]: run for run in _by_age(store.find({Tag.ROLE: "task"}))}
    with store.lock:
        runs = [store.get(run.info.run_id) for run in current.values()]
        return [Spec.model_validate(store.files.read_json(run, Artifact.TASK_SPEC)) for run in runs]


def as_planned(store: Store, spec: Spec) -> Spec:
    """Replace a spec's `time` with the plan that it last came to, or else that its task did."""
    if not spec.time or not (runs := task_runs(store, spec.name, *spec.tasks)):
        return spec
    plan_path = f"{_plan_path(spec)}/{Artifact.TASK_SPEC}"
    path = plan_path if store.files.holds(runs[0], plan_path) else Artifact.TASK_SPEC
    last = Spec.model_validate(store.files.read_json(runs[0], path))
    planned = {key: getattr(last, key) for key in ("families", "tasks", "search", "combiners")}
    return spec.model_copy(update=planned | {"time": None})


def begun_tasks(store: Store, spec: Spec) -> Spec:
    """Return the spec without the tasks that no command has run yet, unless that is all of them."""
    begun = {name: task for name, task in spec.tasks.items() if task_runs(store, spec.name, name)}
    return spec.model_copy(update={"tasks": begun or spec.tasks})


def stored_inputs(store: Store, spec: Spec, name: str) -> Inputs:
    """Return the inputs that the task last had with these settings, or else its current ones."""
    if not (places := locations(store, spec.name, name)):
        raise UserError(
            f'The store has nothing on the task "{name}" of "{spec.name}". Train its members with '
            "`study run`, or go to the folder that holds its mlflow.db, or set MLFLOW_TRACKING_URI."
        )
    tag = Tag.LOCATION + _settings_key(spec.tasks[name])
    tagged = [run.data.tags[tag] for run in task_runs(store, spec.name, name) if tag in run.data.tags]
    # A store of format 1 has no such tag. There, an earlier spec's inputs are those that know its families.
    knowing = (place for place in places if _profiles(store, place, spec.tasks[name]))
    location = next(chain(tagged, knowing), places[0])
    if location != places[0]:
        err.print(f"Another spec has run {name} since. This one takes the rows that it was run on.")
    data, unlabelled = stored_rows(store, location)
    return Inputs(data, _profiles(store, location, spec.tasks[name]), unlabelled, location)


def _profiles(store: Store, location: str, task: Task) -> dict[str, Profile]:
    run_id, _, path = location.partition("/")
    known = store.files.read_json(store.get(run_id), f"{path}/{Artifact.TASK}")["surveys"]
    keys = {name: _profile_key(name, family) for name, family in task.families.items()}
    return {family: _from_json(known[key]) for family, key in keys.items() if key in known}


def stored_rows(store: Store, location: str) -> tuple[TaskData, tuple[str, ...]]:
    """Load the splits and the unlabelled posts at a location."""
    run_id, _, path = location.partition("/")
    with store.files.reading(store.get(run_id), path) as folder:
        header = json.loads((folder / Artifact.TASK).read_bytes())
        splits = {
            split: pd.read_parquet(folder / Artifact.SPLIT.format(split=split)) for split in header["splits"]
        }
    data = TaskData(
        splits,
        tuple(header["labels"]),
        tuple(header["notes"]),
        header.get("separator"),
        tuple(header.get("text_columns", SINGLE_TEXT)),
        {role: tuple(names) for role, names in header.get("columns", {}).items()},
        tuple(header.get("warnings", ())),
        header.get("agreement"),
        tuple(Rule(*fields) for fields in header.get("rules", ())),
    )
    return data, tuple(header["unlabelled"])


def _by_age(runs: list[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: float(run.data.tags[Tag.RECORDED]))


def _settings_key(task: Task) -> str:
    """Hash a task's files and families, to tell apart the specs that share its name."""
    source = task.model_dump(mode="json", include=set(Source.model_fields), exclude_defaults=True)
    families = [[_profile_key(name, family), family.identity()] for name, family in task.families.items()]
    return digest(source, families)


def _profile_key(name: str, family: Family) -> str:
    """Hash what a family's profile depends on. Files go by their base name, so that a study can move."""
    files = [Path(str(getattr(family, setting))).name for setting in family.pretrained]
    return digest(name, family.kind, family.normalize, files)


def _to_json(profile: Profile) -> dict[str, Any]:
    return asdict(profile) | {"lengths": None if profile.lengths is None else profile.lengths.tolist()}


def _from_json(fields: dict[str, Any]) -> Profile:
    profile = Profile(**fields)
    return profile if profile.lengths is None else replace(profile, lengths=np.array(profile.lengths))
