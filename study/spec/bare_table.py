"""The spec that a bare table gets: its columns, a test split and the default recipe."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from study.core.terminal import err
from study.data.label_columns import label_layout
from study.data.load import load_task
from study.data.posts import places_of
from study.data.reading import read
from study.data.settings import Columns, Source
from study.data.tables.columns import infer_text, require_column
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
    """The table's spec, which is printed ready to edit. An override may name a task's key alone."""
    name = re.sub(r"\W+", "-", path.stem).strip("-")[:60] or "posts"
    overrides = [
        f"tasks.{name}.{override}" if override.partition("=")[0] in Source.model_fields else override
        for override in overrides
    ]
    blocks: dict[str, Any] = {"name": name, "tasks": {name: {"train": str(path.resolve())}}} | BARE
    early = [each for each in overrides if each.startswith(BEFORE_RECIPE) and ".families" not in each]
    stated = build_spec(blocks, path, early).tasks[name]
    blocks["tasks"][name] |= ({} if stated.test else {"test_share": TEST_SHARE}) | _columns(path, stated)
    del blocks["families"]
    blocks = with_recipe(blocks | {"export": {"alias": "champion"}}, path, overrides)
    spec = build_spec(blocks, path, tasks=tasks)
    err.print(f"# The default recipe for {path.name}. To change it, edit what `study check --save` writes.")
    unshared = json.loads(json.dumps(blocks, default=str))  # or YAML would write anchors
    err.print(yaml.safe_dump(unshared, sort_keys=False, allow_unicode=True, default_flow_style=None))
    return spec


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
        recipe, splitting = timed_recipe(stated, list(posts), reading.several), split_of(task, list(posts))
        bare["tasks"] = bare["tasks"] | {name: splitting | bare["tasks"][name]}
    own = {key: blocks[key] for key in ("search", "combiners") if key in blocks}
    merged = {
        key: recipe[key] | bare[key] for key in ("launcher", "analysis") if key in recipe and key in bare
    }
    return overridden({"metric": stated.metric} | recipe | bare | own | merged, overrides)


def _columns(path: Path, stated: Columns) -> dict[str, Any]:
    table, file = read_table(path, stated), path.name
    named = {
        key: [require_column(table, place, key, file) for place in places_of(getattr(stated, key))]
        for key in ("text", "label", "labels", "id", "group")
    }
    taken = set().union(*named.values())
    texts = named["text"] or [infer_text(table, file, taken)]
    return {"text": texts if texts[1:] else texts[0]} | label_layout(table, file, stated, {*texts, *taken})
