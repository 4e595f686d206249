"""Limits on a spec, well above real use. Past one, a typo would hang a command.

They are not on the settings' own fields, because a stored spec or a saved member must always load.
"""

from typing import Any

from study.spec.model import Spec

LARGEST = 250_000  # bytes of a file, and characters with its aliases written out
DEEPEST = 50  # levels of nesting
MOST_BAGS = 10_000  # tasks times families
MOST_JOBS = 100_000  # members in all of a study's bags, trials and arms
HIGHEST = {
    **dict.fromkeys(["seeds", "folds", "threads", "word_ngrams"], 1_000),
    **dict.fromkeys(["members", "trials", "workers", "head", "hidden", "dimensions"], 10_000),
    **dict.fromkeys(["subsets", "resamples", "epochs"], 100_000),
    "max_length": 1_000_000,
}
LONGEST = {"head": 100, "hidden": 100, "combiners": 1_000, "aggregations": 1_000}  # in entries


class LimitError(Exception):
    """An exceeded limit. The message says which, but not in which file."""


def check_blocks(blocks: dict[str, Any]) -> None:
    """Limit tasks times families before validation, which reads every family once for each task."""
    tasks, families = blocks.get("tasks"), blocks.get("families")
    if isinstance(tasks, dict) and isinstance(families, dict):
        _at_most(MOST_BAGS, len(tasks) * len(families), "the number of tasks times families")


def check_spec(spec: Spec) -> None:
    _check_counts(spec.model_dump())
    search, ablation = spec.search, spec.ablation
    bags = sum(
        family.members * (family.models(task.folds or 0) + bool(task.folds and family.serve == "refit"))
        for task in spec.tasks.values()
        for family in task.families.values()
    )
    trials = len(search.family) * search.trials * search.seeds if search else 0
    arms = len(ablation.arms) * ablation.members if ablation else 0
    jobs = bags + len(spec.tasks) * (trials + arms)
    _at_most(MOST_JOBS, jobs, "the number of members in all tasks' bags, trials and arms")


def _check_counts(value: Any, place: tuple[str, ...] = ()) -> None:
    """Check each key's limit by its name, so that it also holds for a search's space and a student."""
    key = next((part for part in reversed(place) if part not in ("low", "high")), "")
    if isinstance(value, int | float) and key in HIGHEST:
        _at_most(HIGHEST[key], value, ".".join(place))
    elif isinstance(value, dict | list | tuple):
        if key in LONGEST:
            _at_most(LONGEST[key], len(value), f"the length of {'.'.join(place)}")
        if isinstance(value, dict):
            for name, item in value.items():
                _check_counts(item, (*place, name))
        else:
            for item in value:
                _check_counts(item, place)


def _at_most(limit: int, count: float, what: str) -> None:
    if count > limit:
        raise LimitError(f"{what} is {count:,}, and the limit is {limit:,}. Lower it.")
