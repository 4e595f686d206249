"""What to know about a task's rows before any compute is spent on them."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from study.data.checks import SMALL_CLASS
from study.data.labels.cells import label_counts
from study.data.labels.spellings import near_identical
from study.data.names import join_names, pluralize
from study.data.reading import RawSplits
from study.data.task import FOLD, TaskData, shown_ids

EXAMPLES = 5
FEWEST_SCORED = 10  # rows of a class; with fewer, a rate's interval spans about half of the scale or more


def audit(reading: RawSplits, data: TaskData) -> dict[str, Any]:
    """Return a JSON-ready report on the rows as they were read, and as they are used."""
    counts = data.class_sizes
    return {
        "columns": {role: list(names) for role, names in data.columns.items()},
        "splits": {split: sizes(rows) for split, rows in reading.splits.items()},
        "used": {split: sizes(rows) for split, rows in data.splits.items()},
        "merged_labels": {old: new for old, new in sorted(reading.spellings.items()) if old != new},
        "similar_labels": [list(pair) for pair in near_identical(counts)],
        "small_classes": {label: count for label, count in counts.items() if count < SMALL_CLASS},
        "duplicates": {split: _duplicates(data, split) for split in data.distinct_splits},
        "overlap": _overlaps(data),
        "agreement": data.agreement,
    }


def sizes(rows: pd.DataFrame) -> dict[str, Any]:
    counts = label_counts(rows["label"]).items() if "label" in rows else ()
    return {"rows": len(rows), "labels": {label: int(count) for label, count in sorted(counts) if label}}


def warnings_on(data: TaskData) -> list[str]:
    return [*_class_warnings(data), *_copy_warnings(data), *_fold_warnings(data), *_group_warnings(data)]


def _duplicates(data: TaskData, split: str) -> dict[str, Any]:
    rows = data.splits[split].assign(post=data.copies[split])
    conflicts = rows.iloc[:0]
    if "label" in rows:
        distinct = rows[rows["label"].ne("")].drop_duplicates(["post", "label"])
        conflicts = distinct[distinct["post"].duplicated(keep=False)]
    posts = conflicts["post"].unique()
    return {
        "rows": int(rows["post"].duplicated().sum()),
        "conflicts": len(posts),
        "conflicting_ids": [
            list(shown_ids(conflicts[conflicts["post"].eq(post)])) for post in posts[:EXAMPLES]
        ],
    }


def _overlaps(data: TaskData) -> list[dict[str, Any]]:
    def sharing_a_group(seen: pd.DataFrame, rows: pd.DataFrame) -> int | None:
        is_grouped = "group" in seen and "group" in rows
        return (
            sum(map(set(seen["group"].tolist()).__contains__, rows["group"].tolist())) if is_grouped else None
        )

    return [
        {
            "split": later,
            "with": earlier,
            "rows": int(np.isin(data.copies[later], data.copies[earlier]).sum()),
            "rows_sharing_a_group": sharing_a_group(data.splits[earlier], data.splits[later]),
        }
        for earlier, later in combinations(data.distinct_splits, 2)
    ]


def _class_warnings(data: TaskData) -> Iterator[str]:
    counts = data.class_sizes
    for one, other in near_identical(counts):
        yield f'The labels "{one}" and "{other}" look alike. If they are one class, spell them alike.'
    if small := [f"{label} ({count})" for label, count in sorted(counts.items()) if count < SMALL_CLASS]:
        yield (
            f"These classes have too few training rows to split and score reliably: {join_names(small)}. "
            "Add rows, or merge them with other classes."
        )
    for split in (name for name in data.distinct_splits if name != "train" and data.is_labelled(name)):
        counts = label_counts(data.splits[split]["label"])
        if absent := [label for label in data.labels if label not in counts]:
            yield (
                f"The {split} split has no row of these classes: {join_names(absent)}. They can still be "
                f"predicted, but {split} can't show how well."
            )
        if few := [f"{label} ({count})" for label, count in sorted(counts.items()) if count < FEWEST_SCORED]:
            yield f"These classes have too few {split} rows to judge their scores: {join_names(few)}."


def _copy_warnings(data: TaskData) -> Iterator[str]:
    for split in data.distinct_splits:
        found = _duplicates(data, split)
        if found["rows"]:
            yield f"An earlier post is repeated in {pluralize(found['rows'], 'row')} of {split}."
        if found["conflicts"]:
            yield (
                f"The labels conflict for {pluralize(found['conflicts'], 'repeated post')} in {split}, "
                f"such as the one with the ids {join_names(found['conflicting_ids'][0])}."
            )
    for found in _overlaps(data):
        split, rows = found["split"], f"of the {len(data.splits[found['split']]):,} {found['split']} rows"
        if found["rows"]:
            yield f"For {found['rows']:,} {rows}, the post also occurs in {found['with']}. {_left_out(split)}"
        if shared := found["rows_sharing_a_group"]:
            yield f"For {shared:,} {rows}, the group also occurs in {found['with']}, {_leak_note(split)}"


def _fold_warnings(data: TaskData) -> Iterator[str]:
    if not data.is_cross_fitted:
        return
    rows = data.splits["dev"]
    if repeats := int(data.leaks("dev").sum()):
        which = f"{repeats:,} of the {len(rows):,} training rows"
        yield f"For {which}, the post is in several folds. {_left_out('dev')}"
    if "group" in rows and (spread := rows[FOLD].groupby(rows["group"]).nunique().gt(1)).any():
        yield (
            f"The folds divide {spread.sum():,} of the {len(spread):,} groups, as those are too large or "
            f"share posts with others, {_leak_note('dev')}"
        )


def _group_warnings(data: TaskData) -> Iterator[str]:
    dev = data.splits["dev"]
    if "group" not in dev or (data.is_cross_fitted and data.dev_folds == data.folds):
        return
    if (largest := dev["group"].value_counts().max()) > max(len(dev) / 2, 1):
        yield (
            f"One group has {largest:,} of the {len(dev):,} dev rows, so dev's scores and the vote that is "
            "fitted on it may not hold for other groups. Give dev more groups, or use every row by `folds`."
        )


def _left_out(split: str) -> str:
    return f"A headline score on {split} leaves those rows out."


def _leak_note(split: str) -> str:
    return f"so {split} scores are partly for groups that the model has met."
