"""The default recipe: a spec's blocks, from the request and from facts about the table and the machine."""

from typing import Any

from study.members.sparse.linear import QUICK
from study.recipe.encoders import ENGLISH, MULTILINGUAL, Encoder
from study.recipe.facts import TableFacts
from study.spec.model import Task
from study.spec.request import Outline

TIME = "10m"
FOLDS = 4  # which divide into halves
MOST_FOLDED_ROWS, MOST_FOLDED_CHARACTERS = 8000, 1_500_000
MANY_ROWS = 15_000  # more than the deeper of the small encoders gets through
MOST_DEV = 5000  # rows that are carved from a larger table
MANY_CLASSES = 10  # which are then mostly topics, where a post that fits none is common and hard to tell
FINE_TUNE = {
    "kind": "transformer",
    "pooling": "mean",
    "fitted_head": True,
    "epochs": 3,
    "learning_rate": 2e-4,
    "layer_decay": 0.9,
    "max_grad_norm": 1,
    "warmup": 0.1,
    "holdout": 0,
    "patience": None,
}
WHOLE_BASE = {"frozen_layers": 0, "learning_rate": 5e-5}
SPACE = {"learning_rate": {"low": 5e-5, "high": 4e-4, "log": True}, "epochs": [2, 3, 5], "max_length": None}


def default_recipe(outline: Outline, table: TableFacts, has_gpu: bool) -> dict[str, Any]:
    """The families are candidates for the planner, in the order of what they gain for their cost."""
    name, task = next(iter(outline.tasks.items()))
    dev = _dev_keys(task, table, outline.allows_folds)
    folds = dev.get("folds", task.folds)
    # With several labels, each one's threshold does what class weights would. They would also bend shares.
    shared: dict[str, Any] = {
        "class_weights": not (table.has_label_sets or table.has_votes),
        "serve": "refit",
    }
    shared["probes"] = ["novelty", "identity"] if table.is_english else ["novelty"]
    shared["augment"] = ["identity"] if table.is_english else []
    families: dict[str, dict[str, Any]] = {
        "linear": {"kind": "linear", **QUICK, "normalize": ["undisguise", "plain"], **shared}
    }
    shared["normalize"] = ["undisguise", "plain", "cap_mentions"]
    tuning = {"batch_size": 16 if table.rows <= MOST_FOLDED_ROWS else 32}
    if folds and folds % 2 == 0:  # two judges on half of the rows each cost as much as the served model
        tuning["folds"] = 2
    for key, encoder in _encoders(table).items():
        own: dict[str, Any] = {"kind": "frozen", "int8": not has_gpu}
        if encoder.frozen_layers is not None:
            own = FINE_TUNE | tuning | {"frozen_layers": encoder.frozen_layers, "members": encoder.members}
            own |= WHOLE_BASE if has_gpu and encoder.frozen_layers else {}
        families[key] = own | shared | {"encoder": encoder.name}
    analysis: dict[str, Any] = {"choose": "safest", "decision": "balanced", "trim": True}
    if table.classes >= MANY_CLASSES and not table.has_label_sets:
        analysis["unfamiliar"] = 0.1
    searched = next(key for key, family in families.items() if family["kind"] == "transformer")
    return {
        "metric": outline.metric,
        "time": TIME,
        "tasks": {name: dev},
        "families": families,
        "passages": {},
        "search": {"family": searched, "trials": 6, "seeds": 2, "space": SPACE},
        "combiners": ["weighted"],
        "analysis": analysis,
        "export": {"shrink": True},
        "launcher": {"kind": "mixed"},
    }


def _encoders(table: TableFacts) -> dict[str, Encoder]:
    """On many rows, tuning a small encoder gains more than reading with any, so it comes first."""
    encoders = ENGLISH if table.is_english else MULTILINGUAL
    if table.rows <= MOST_FOLDED_ROWS:
        return encoders
    first = "medium" if table.is_english and table.rows <= MANY_ROWS else "small"
    return {first: encoders[first]} | encoders


def _dev_keys(task: Task, table: TableFacts, allows_folds: bool) -> dict[str, Any]:
    """Judging in folds doubles the training, which a table with a dev, or rows to spare, needn't pay."""
    if task.solid or table.has_dev or {"dev_share", "folds"} & task.model_fields_set:
        return {}
    if allows_folds and table.rows <= MOST_FOLDED_ROWS and table.characters <= MOST_FOLDED_CHARACTERS:
        return {"folds": FOLDS}
    if task.dataset:
        return {}
    return {"dev_share": min(task.dev_share, round(MOST_DEV / table.rows, 4) or 1e-4)}
