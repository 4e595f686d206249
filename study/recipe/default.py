"""The default recipe: a spec's blocks, from the request and from facts about the table and the machine."""

from typing import Any

from study.members.sparse.linear import QUICK
from study.recipe.encoders import ENCODERS
from study.recipe.facts import TableFacts
from study.spec.model import Task
from study.spec.request import Outline

TIME = "10m"
FOLDS = 4  # which divide among two or four workers, and into halves
MOST_FOLDED_ROWS, MOST_FOLDED_CHARACTERS = 15_000, 3_000_000
MOST_DEV = 5000  # rows that are carved from a larger table
FINE_TUNE = {
    "kind": "transformer",
    "members": 4,
    "pooling": "mean",
    "fitted_head": True,
    "epochs": 3,
    "learning_rate": 1e-4,
    "warmup": 0.1,
    "holdout": 0,
    "patience": None,
}
SPACE = {"learning_rate": {"low": 2e-5, "high": 2e-4, "log": True}, "epochs": [2, 3, 5], "max_length": None}


def default_recipe(outline: Outline, table: TableFacts, has_gpu: bool) -> dict[str, Any]:
    """The families are candidates for the planner, in the order of what they gain for their cost."""
    name, task = next(iter(outline.tasks.items()))
    encoders = [encoder for encoder in ENCODERS if encoder.is_english == table.is_english]
    tuned = sorted((encoder for encoder in encoders if encoder.tuned), key=lambda encoder: encoder.tuned or 0)
    is_large = table.rows > MOST_FOLDED_ROWS
    # With several labels, each one's threshold does what class weights would.
    weighs_classes = task.metric == "macro_f1" and not table.has_label_sets
    shared = {"normalize": ["undisguise", "plain", "cap_mentions"], "class_weights": weighs_classes}

    linear = {
        "kind": "linear",
        **QUICK,
        "normalize": ["undisguise", "plain"],
        "class_weights": not table.has_label_sets,
    }
    families: dict[str, dict[str, Any]] = {"linear": linear}
    for encoder in encoders:
        families[f"frozen-{encoder.size}"] = {"kind": "frozen", "encoder": encoder.name} | shared
    for encoder in tuned:
        family = FINE_TUNE | shared | {"encoder": encoder.name, "batch_size": 32 if is_large else 16}
        if encoder.frozen_layers:
            family |= {"learning_rate": 2e-5} if has_gpu else {"frozen_layers": encoder.frozen_layers}
        families[encoder.size] = family
    if is_large:  # on so many rows, tuning a small encoder gains more than reading with any
        families = {first: families[first] for first in ("linear", "small")} | families
    return {
        "metric": outline.metric,
        "time": TIME,
        "tasks": {name: _dev_keys(task, table, outline.allows_folds)},
        "families": families,
        "passages": {},
        "search": {"family": tuned[0].size, "trials": 6, "seeds": 2, "space": SPACE},
        "combiners": ["weighted"],
        "analysis": {"choose": "safest", "trim": True},
        "export": {"shrink": True},
        "launcher": {"kind": "mixed"},
    }


def _dev_keys(task: Task, table: TableFacts, allows_folds: bool) -> dict[str, Any]:
    """Folds cost three times the training, which a large table needn't pay."""
    if task.solid or {"dev_share", "folds"} & task.model_fields_set:
        return {}
    if allows_folds and table.rows <= MOST_FOLDED_ROWS and table.characters <= MOST_FOLDED_CHARACTERS:
        return {"folds": FOLDS}
    if task.dataset or table.has_dev:
        return {}
    return {"dev_share": min(task.dev_share, round(MOST_DEV / table.rows, 4) or 1e-4)}
