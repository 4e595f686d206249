"""The spec that a bare table gets: its columns, a test split and the default recipe."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from study.core.terminal import err
from study.data.load import load_task
from study.data.settings import Columns, Source
from study.data.tables.columns import infer_label, infer_text, require_column
from study.data.tables.table import read_table
from study.data.task import TaskData
from study.members.neural.hardware import pick_device
from study.spec import Spec
from study.spec.load import build_spec, overridden
from study.spec.recipe import default_recipe

BEFORE_RECIPE = ("tasks.", "metric", "launcher")  # the overrides that the recipe is fitted to
# A spec needs a family, even to say where its rows are.
BARE: dict[str, Any] = {"metric": "macro_f1", "families": {"linear": {"kind": "linear"}}}


def default_spec(path: Path, overrides: Sequence[str], tasks: Sequence[str]) -> Spec:
    """The table's spec, which is printed ready to edit. An override may name a task's key alone."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:60] or "posts"
    overrides = [
        f"tasks.{name}.{override}" if override.partition("=")[0] in Source.model_fields else override
        for override in overrides
    ]
    blocks: dict[str, Any] = {
        "name": name,
        "tasks": {name: {"train": str(path.resolve()), "test_share": 0.15}},
    } | BARE
    early = [each for each in overrides if each.startswith(BEFORE_RECIPE) and ".families" not in each]
    blocks["tasks"][name] |= _columns(path, build_spec(blocks, path, early).tasks[name])
    stated = build_spec(blocks, path, early)
    blocks |= recipe_for(stated, name, load_task(stated.tasks[name]))
    blocks = overridden(blocks | {"export": {"alias": "champion"}}, overrides)
    spec = build_spec(blocks, path, tasks=tasks)
    err.print(f"# The default recipe for {path.name}. To change it, edit what `study check --save` writes.")
    err.print(yaml.safe_dump(blocks, sort_keys=False, allow_unicode=True))
    return spec


def recipe_for(stated: Spec, task: str, data: TaskData) -> dict[str, Any]:
    accelerated = pick_device(stated.launcher.device).type != "cpu"
    return default_recipe(data.texts("train"), stated.tasks[task].metric, accelerated)


def _columns(path: Path, stated: Columns) -> dict[str, str]:
    table = read_table(path, stated)
    places = {"text": stated.text, "label": stated.label, "id": stated.id, "group": stated.group}
    named = {key: require_column(table, place, key, path.name) for key, place in places.items() if place}
    text = named.get("text") or infer_text(table, path.name, named.values())
    label = named.get("label") or infer_label(table, path.name, {text, *named.values()})
    return {"text": text, "label": label}
