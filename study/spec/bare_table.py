"""The spec that a bare table gets: its columns, a test split and the default recipe."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from study.data.contents import split_named
from study.data.load import load_task
from study.data.reading import read
from study.data.roles import label_keys, roles_of
from study.data.settings import Source
from study.data.tables.table import read_table
from study.spec import Spec
from study.spec.load import build_spec, overridden
from study.spec.recipe import default_recipe, is_accelerated, split_of, timed_recipe

TEST_SHARE = 0.15
BEFORE_RECIPE = ("tasks.", "metric", "launcher", "time")  # the overrides that the recipe is fitted to
# An override of one of these, with no time, is a wish for exactly those members. It gets the fixed recipe.
SHAPING = re.compile(r"(tasks\.[^.]+\.)?(families|search|ablation|aggregations|refit|distill)\b")
# A spec needs a family, even to say where its rows are.
BARE: dict[str, Any] = {"metric": "macro_f1", "families": {"linear": {"kind": "linear"}}}


def default_spec(path: Path, overrides: Sequence[str], tasks: Sequence[str]) -> Spec:
    """The table's spec. An override may name a task's key alone."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:60] or "posts"
    overrides = [
        f"tasks.{name}.{override}" if override.partition("=")[0] in Source.model_fields else override
        for override in overrides
    ]
    blocks: dict[str, Any] = {"name": name, "tasks": {name: {"train": str(path.resolve())}}} | BARE
    early = [each for each in overrides if each.startswith(BEFORE_RECIPE) and ".families" not in each]
    stated = build_spec(blocks, path, early).tasks[name]
    blocks["tasks"][name] |= _task_keys(path, stated)
    del blocks["families"]
    blocks = with_recipe(blocks | {"export": {"alias": "champion"}}, path, overrides)
    return build_spec(blocks, path, tasks=tasks)


def with_recipe(
    blocks: dict[str, Any], path: Path, overrides: Sequence[str] = (), tasks: Sequence[str] = ()
) -> dict[str, Any]:
    """The blocks, with the default recipe wherever they are silent, and then with the overrides."""
    bare = {key: value for key, value in blocks.items() if key not in ("search", "combiners", "families")}
    early = [each for each in overrides if each.startswith(BEFORE_RECIPE) and ".families" not in each]
    stated = build_spec(BARE | bare, path, early, tasks)
    keys = {override.partition("=")[0].strip() for override in overrides}
    name, task = next(iter(stated.tasks.items()))
    reading = read(task)
    posts = reading.splits["train"]["text"]
    if not stated.time and any(SHAPING.match(key) for key in keys):
        recipe = default_recipe(load_task(task).texts("train"), task.metric, is_accelerated(stated))
    else:
        recipe, splitting = (
            timed_recipe(stated, list(posts), reading.several),
            split_of(task, list(posts), "dev" in reading.splits),
        )
        bare["tasks"] = bare["tasks"] | {name: splitting | bare["tasks"][name]}
    own = {key: blocks[key] for key in ("search", "combiners") if key in blocks}
    merged = {
        key: recipe[key] | bare[key] for key in ("launcher", "analysis") if key in recipe and key in bare
    }
    return overridden({"metric": stated.metric} | recipe | bare | own | merged, overrides)


def _task_keys(path: Path, stated: Source) -> dict[str, Any]:
    """The columns that were found, written out, and a share for test unless the table has its own."""
    table = read_table(path, stated)
    roles = roles_of(table, path.name, stated)
    keys: dict[str, Any] = {"text": list(roles.text) if roles.text[1:] else roles.text[0]}
    if roles.label:
        keys |= label_keys(table, path.name, stated.model_copy(update={"label": roles.label}), ())
    else:
        keys["labels"] = list(roles.labels)
    keys |= {key: name for key, name in (("group", roles.group), ("split", roles.split)) if name}
    has_test = stated.test or (roles.split and "test" in map(split_named, table[roles.split].unique()))
    return keys | ({} if has_test else {"test_share": TEST_SHARE})
