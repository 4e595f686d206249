"""The default recipe: a spec's blocks, from the request and from facts about the table and the machine."""

from typing import Any

from study.data.splits.stratified import FEWEST_GROUPS
from study.members.sparse.linear import QUICK
from study.recipe.choices import Choices
from study.recipe.encoders import BASE_FINE_TUNE, ENCODERS, Encoder
from study.recipe.facts import TableFacts
from study.spec.model import Task
from study.spec.request import Outline

TIME = "10m"
FOLDS = 4  # which divide into halves
ENOUGH_DEV, ENOUGH_RARE = 500, 25  # rows, and rows of the rarest class, with which one fold is dev enough
MOST_FOLDED_ROWS, MOST_FOLDED_CHARACTERS = 8000, 1_500_000
MOST_DEV = 5000  # rows that are carved from a larger table
MANY_CLASSES = 10  # which are then mostly topics, where a post that fits none is common and hard to tell
LINEAR_FLOOR = 0.15  # of the vote, which costs little in the bank and keeps tf-idf for when the posts change
SPACE = {"learning_rate": {"low": 5e-5, "high": 4e-4, "log": True}, "epochs": [2, 3, 5], "max_length": None}


def default_recipe(outline: Outline, table: TableFacts, has_gpu: bool) -> dict[str, Any]:
    """Return the blocks of a spec whose families are candidates for the planner, the most useful first."""
    name, task = next(iter(outline.tasks.items()))
    dev = _dev_keys(task, table, outline.allows_folds, has_gpu)
    # A fine-tune that answers all of dev is served as it is, if the rest is enough to learn from.
    has_one_fold = dev.get("dev_folds", task.dev_folds) == 1
    is_served = has_one_fold and _fold_rows(table, task.test_share) >= ENOUGH_DEV
    families = _families(table, has_gpu, "folds" if is_served else "refit")
    decision = Choices.load().powers.get(outline.metric, "balanced")
    analysis = {"choose": "safest", "decision": decision, "trim": True}
    if table.classes >= MANY_CLASSES and not table.has_label_sets:
        analysis["unfamiliar"] = 0.1
    searched = "medium" if "medium" in families else "small"
    return {
        "metric": outline.metric,
        "time": TIME,
        "tasks": {name: dev},
        "families": families,
        "passages": {},
        "search": {"family": searched, "trials": 6, "seeds": 2, "space": SPACE},
        "combiners": [{"kind": "weighted", "floor": {"linear": LINEAR_FLOOR}}],
        "analysis": analysis,
        "export": {"shrink": True},
        "launcher": {"kind": "mixed"},
    }


def _families(table: TableFacts, has_gpu: bool, serve: str) -> dict[str, dict[str, Any]]:
    is_english = table.language == "en"
    shared = {
        # A multilabel task's thresholds do what class weights would, and those would bend shares of votes.
        "class_weights": not (table.has_label_sets or table.has_votes),
        "serve": "refit",
        "probes": ["novelty", "identity"] if is_english else ["novelty"],
        "augment": ["identity"] if is_english else [],
        "normalize": ["undisguise", "plain", "cap_mentions"],
    }
    by_kind: dict[str, dict[str, Any]] = {
        "frozen": {"int8": not has_gpu},
        "transformer": {"batch_size": 16 if table.rows <= MOST_FOLDED_ROWS else 32, "serve": serve},
    }
    return {"linear": shared | QUICK | {"kind": "linear", "normalize": ["undisguise", "plain"]}} | {
        name: shared | settings | by_kind[settings["kind"]] | {"encoder": encoder}
        for name, (encoder, _, settings) in ordered_encoders(table, has_gpu).items()
    }


def ordered_encoders(table: TableFacts, has_gpu: bool) -> dict[str, Encoder]:
    """Return the encoders of the table's language, in the order for its size."""
    encoders, order = ENCODERS[table.language], Choices.load().order(table.language, table.rows)
    ordered = {name: encoders[name] for name in order.families}
    if has_gpu:  # where a whole base encoder takes little of the time
        ordered["large"] = encoders["large"]._replace(settings=BASE_FINE_TUNE)
    return ordered


def _dev_keys(task: Task, table: TableFacts, allows_folds: bool, has_gpu: bool) -> dict[str, Any]:
    """Choose the task's dev. Each fold of it costs a model, so on a CPU it has no more than it needs."""
    if task.solid or table.has_dev or {"dev_share", "folds"} & task.model_fields_set:
        return {}
    if allows_folds and table.rows <= MOST_FOLDED_ROWS and table.characters <= MOST_FOLDED_CHARACTERS:
        # Under `date`, only the newest fold is newer than the rows that its model learnt from.
        has_one_fold = task.date or (is_one_fold_enough(table, task.test_share) and not has_gpu)
        return {"folds": FOLDS} | ({"dev_folds": 1} if has_one_fold else {})
    if task.dataset:
        return {}
    return {"dev_share": min(task.dev_share, round(MOST_DEV / table.rows, 4) or 1e-4)}


def is_one_fold_enough(table: TableFacts, test_share: float = 0) -> bool:
    """Return whether one fold has enough rows, rare rows and groups to stand for the table."""
    rows = _fold_rows(table, test_share)
    has_rare = table.classes < MANY_CLASSES and rows * table.rarest_share < ENOUGH_RARE
    has_few_groups = table.largest_group_share > 1 / (FOLDS * FEWEST_GROUPS)
    return rows >= ENOUGH_DEV and not (has_rare or has_few_groups or table.has_label_sets)


def _fold_rows(table: TableFacts, test_share: float) -> float:
    return table.rows * (1 - test_share) / FOLDS
