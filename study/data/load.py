"""From a task's settings to its rows."""

from collections.abc import Sequence

import pandas as pd

from study.core.errors import UserError
from study.data.annotations import has_several
from study.data.benchmarks.catalogue import OLID_DEV_SHARE
from study.data.benchmarks.solid import sample_solid
from study.data.checks import (
    absent_classes,
    check_classes,
    check_kind,
    check_labels,
    check_posts,
    files_of,
    first_place,
    overruled_shares,
)
from study.data.folding import with_folds
from study.data.keeping import kept
from study.data.label_sets import separator_for, set_cell, stratum_numbers, tally
from study.data.labels import near_identical
from study.data.limits import FEWEST_ROWS
from study.data.names import counted, listed
from study.data.own import has_text
from study.data.reading import Reading, read
from study.data.settings import Source
from study.data.splits import carve
from study.data.task import TaskData


def load_task(source: Source, history: Sequence[TaskData] = ()) -> TaskData:
    return prepare(read(source), source, history)


def prepare(reading: Reading, source: Source, history: Sequence[TaskData] = ()) -> TaskData:
    """Leave out what can't be used, check the rest, and carve the splits that the files lack.

    `history` has the rows of the task's earlier runs. Those that were held out then stay so.
    """
    notes = [*reading.notes, *overruled_shares(source)]
    splits = {split: usable(rows, split, notes) for split, rows in reading.splits.items()}
    counts = tally(splits["train"]["label"])
    notes += check_kind(counts, files_of(splits["train"]))
    notes += [_sets_read(splits["train"]["label"], len(counts), source)] if reading.several else []
    check_classes(splits["train"])
    labels = tuple(sorted(counts))
    for split, rows in splits.items():
        check_posts(rows)
        if "label" in rows:
            check_labels(rows, split, labels)
        else:
            notes.append(f"{files_of(rows)} has no labels, so the test split gets predictions but no scores.")
    if "dev" in splits:
        notes += absent_classes(splits["dev"], "dev", labels)
    if pairs := [f'"{one}" and "{other}"' for one, other in near_identical(counts)]:
        notes.append(f"These labels look alike but are separate classes: {listed(pairs)}.")

    total = len(splits["train"])
    dev_share = 0 if source.folds else OLID_DEV_SHARE if source.dataset else source.dev_share
    for split, share in (("test", source.test_share), ("dev", dev_share)):
        if share and split not in splits:
            of_rest = share * (total / len(splits["train"]))
            splits["train"], splits[split] = _carved(splits["train"], labels, split, of_rest, notes, history)

    if source.folds:
        splits["train"] = with_folds(splits["train"], source.folds, notes)
        if splits.setdefault("dev", splits["train"]) is splits["train"]:
            notes.append("Dev is every training row, as answered by the model that left its fold out.")
    if source.dataset and source.solid:
        splits["train"] = pd.concat([splits["train"], sample_solid(source.solid, source.dataset[-1], notes)])
    elif source.dataset and source.dataset.startswith("offenseval2020/"):
        notes.append("Trained on OLID alone. The shared task's participants also had SOLID.")
    ordered: dict[str, pd.DataFrame] = {
        name: splits[name].reset_index(drop=True) for name in ("train", "dev", "test") if name in splits
    }
    separator = separator_for(labels, source.label_separator) if reading.several else None
    return TaskData(ordered, labels, tuple(dict.fromkeys(notes)), separator, reading.text_columns)


def _sets_read(cells: pd.Series, labels: int, source: Source) -> str:
    how = f'split at "{source.label_separator}"' if source.label_separator else "from lists"
    how = "from a column each" if source.labels else how
    return (
        f"A post can have any of {counted(labels, 'label')}, {how}. "
        f"Of {counted(len(cells), 'row')}, {has_several(cells).sum():,} have several "
        f"and {cells.eq(set_cell([])).sum():,} have none."
    )


def usable(rows: pd.DataFrame, split: str, notes: list[str]) -> pd.DataFrame:
    for lack in ("text",) if split == "test" else ("text", "label"):
        usable = has_text(rows) if lack == "text" else rows["label"].ne("")
        if not usable.any():
            raise UserError(
                f"{files_of(rows)} has no row with a {lack}. Fill it in, or name the right column with "
                f"`{lack}: NAME`."
            )
        if len(dropped := rows[~usable]):
            count = counted(len(dropped), "row")
            notes.append(f"Left out of {split}: {count} without {lack}, the first at {first_place(dropped)}.")
        rows = rows[usable]
    if "group" in rows:  # a row without a group shares it with no other
        rows = rows.assign(group=rows["group"].where(rows["group"].ne(""), f"{split} row " + rows["id"]))
    return rows


def _carved(
    rows: pd.DataFrame,
    labels: tuple[str, ...],
    split: str,
    share: float,
    notes: list[str],
    history: Sequence[TaskData],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    aside = carve(stratum_numbers(rows["label"]), rows.get("group"), share)
    again = kept(rows, split, share, aside, history)
    if again is not None and (split == "test" or rows["label"][again].nunique() > 1):
        aside = again
        notes.append(
            f"The {split} rows of earlier runs stay in {split}, with their copies and groups. "
            "The others are drawn from new rows, at random."
        )
    rest, carved = rows[~aside], rows[aside]
    if aside is again and rest["label"].nunique() < 2:
        raise UserError(
            f"{files_of(rows)} has too little to train on besides the {split} rows of earlier runs.\n"
            "Add rows, or start afresh under another `name: NAME`."
        )
    if aside is not again and (len(rows) < FEWEST_ROWS or carved["label"].nunique() < 2):
        sizes = listed(f"{label}: {count:,}" for label, count in tally(rows["label"]).items())
        raise UserError(
            f"{files_of(rows)} has too few rows to set a {split} split aside ({sizes}).\n"
            f"That takes {FEWEST_ROWS} rows, and two classes of two rows. Add rows, or name a `{split}` file."
        )
    how = "mostly as before" if aside is again else "stratified by label"
    if "group" in rows:
        shared = set(rest["group"]) & set(carved["group"])
        how += "; its groups are too few or uneven to keep whole" if shared else ", in whole groups"
    notes.append(f"The {split} split is {len(carved):,} rows carved from the training data, {how}.")
    notes += absent_classes(carved, split, labels)
    return rest, carved
