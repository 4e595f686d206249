"""Limits on a spec, well above real use. Past one, a slip of the finger would hang a command.

They are not on the families' own fields, because a saved member must load whatever it was trained with.
"""

from typing import Any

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


def check_counts(value: Any, place: tuple[str, ...] = ()) -> None:
    """A limit goes by a key's name, so it also holds in a search's space and a student's settings."""
    key = next((part for part in reversed(place) if part not in ("low", "high")), "")
    if isinstance(value, int | float) and key in HIGHEST:
        at_most(HIGHEST[key], value, ".".join(place))
    elif isinstance(value, dict | list | tuple):
        if key in LONGEST:
            at_most(LONGEST[key], len(value), f"the length of {'.'.join(place)}")
        if isinstance(value, dict):
            for name, item in value.items():
                check_counts(item, (*place, name))
        else:
            for item in value:
                check_counts(item, place)


def at_most(limit: int, count: float, what: str) -> None:
    if count > limit:
        raise ValueError(f"{what} is {count:,}, and the limit is {limit:,}. Lower it.")
