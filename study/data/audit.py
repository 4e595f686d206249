"""What to know about a task's rows before any compute is spent on them."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import pandas as pd

from study.data.checks import SMALL_CLASS, absent_classes, overruled_shares
from study.data.label_sets import tally
from study.data.labels import near_identical
from study.data.load import prepare
from study.data.names import counted, fold, listed
from study.data.reading import read
from study.data.settings import Source

EXAMPLES = 5


def audit(source: Source) -> dict[str, Any]:
    """A JSON-ready report. Rows that could not be trained on raise the same error as in `load_task`."""
    reading = read(source)
    task = prepare(reading, source)
    # Posts count as the same whatever their case and spacing, as they are to most encoders.
    posts = {split: rows.assign(text=rows["text"].map(fold)) for split, rows in task.splits.items()}
    if task.is_cross_fitted:  # its dev is train itself
        del posts["dev"]
    used = {split: _sizes(rows) for split, rows in task.splits.items()}
    counts = used["train"]["labels"]
    report = {
        "splits": {split: _sizes(rows) for split, rows in reading.splits.items()},
        "used": used,
        "merged_labels": {old: new for old, new in sorted(reading.spellings.items()) if old != new},
        "similar_labels": [list(pair) for pair in near_identical(counts)],
        "small_classes": {label: count for label, count in counts.items() if count < SMALL_CLASS},
        "duplicates": {split: _duplicates(rows) for split, rows in posts.items()},
        "overlap": [_overlap(posts, earlier, later) for earlier, later in combinations(posts, 2)],
    }
    grave = [*overruled_shares(source), *absent_classes(task.splits["dev"], "dev", task.labels)]
    report["notes"] = [note for note in task.notes if note not in grave]
    return report | {"warnings": [*grave, *_warnings(report)]}


def _sizes(rows: pd.DataFrame) -> dict[str, Any]:
    counts = tally(rows["label"]).items() if "label" in rows else ()
    return {"rows": len(rows), "labels": {label: int(count) for label, count in sorted(counts) if label}}


def _duplicates(rows: pd.DataFrame) -> dict[str, Any]:
    conflicts = rows.iloc[:0]
    if "label" in rows:
        readings = rows.drop_duplicates(["text", "label"])
        conflicts = readings[readings["text"].duplicated(keep=False)]
    texts = conflicts["text"].unique()
    return {
        "rows": int(rows["text"].duplicated().sum()),
        "conflicts": len(texts),
        "conflicting_ids": [list(conflicts["id"][conflicts["text"].eq(text)]) for text in texts[:EXAMPLES]],
    }


def _overlap(posts: dict[str, pd.DataFrame], earlier: str, later: str) -> dict[str, Any]:
    seen, rows = posts[earlier], posts[later]
    grouped = "group" in seen and "group" in rows
    return {
        "split": later,
        "with": earlier,
        "rows": sum(map(set(seen["text"]).__contains__, rows["text"])),
        "rows_sharing_a_group": sum(map(set(seen["group"]).__contains__, rows["group"])) if grouped else None,
    }


def _warnings(report: dict[str, Any]) -> Iterator[str]:
    for one, other in report["similar_labels"]:
        yield f'The labels "{one}" and "{other}" look alike. If they are one class, spell them alike.'
    if small := [f"{label} ({count})" for label, count in report["small_classes"].items()]:
        yield (
            f"These classes have too few training rows to split and score reliably: {listed(small)}. "
            "Add rows, or merge them with other classes."
        )
    for split, found in report["duplicates"].items():
        if found["rows"]:
            yield f"An earlier post is repeated in {counted(found['rows'], 'row')} of {split}."
        if found["conflicts"]:
            yield (
                f"The labels conflict for {counted(found['conflicts'], 'repeated post')} in {split}, "
                f"such as the one with the ids {listed(found['conflicting_ids'][0])}."
            )
    for found in report["overlap"]:
        split, size = found["split"], report["used"][found["split"]]["rows"]
        for key, what in (("rows", "post"), ("rows_sharing_a_group", "group")):
            if found[key]:
                yield (
                    f"For {found[key]:,} of the {size:,} {split} rows, the {what} also occurs in "
                    f"{found['with']}, which can flatter {split} scores."
                )
