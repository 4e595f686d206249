"""Splitting a table that earlier runs have split, so that a row that was held out stays held out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from study.core.hashing import seed_from
from study.core.metrics import Flags, Ints
from study.core.spelling import casefold
from study.data.annotators.votes import are_tied
from study.data.labels.cells import strata
from study.data.picks import Picks
from study.data.task import FOLD, TaskData, shown_ids
from study.text.copies import are_stock_phrases, copy_numbers

UNGROUPED = r"(?:train|dev|test) row "  # starts the name of an ungrouped row's group, which tables may share
GENERATED_ID = r"(?:\d+:)?(?:train|dev|test)-\d+$"  # an id that is only the row's position


class History(NamedTuple):
    """The rows of a store's earlier runs."""

    runs: Sequence[TaskData] = ()  # this task's, with the latest last
    others: Sequence[TaskData] = ()  # any of which may be the same table under another name
    picks: Sequence[Picks] = ()

    @property
    def rows(self) -> list[pd.DataFrame]:
        """The rows of every split of this task's earlier runs."""
        return [data.splits[split] for data in self.runs for split in data.distinct_splits]


def previous_folds(rows: pd.DataFrame, count: int, history: History) -> Ints | None:
    """Return the folds that an earlier run gave the very same rows, or None."""
    for data in reversed(history.runs):
        if data.folds == count and np.array_equal(_row_hashes(data.splits["train"]), _row_hashes(rows)):
            return np.asarray(data.splits["train"][FOLD])
    return None


def inherited_folds(rows: pd.DataFrame, copies: Ints, history: History) -> Ints:
    """Return the rows' folds, in which the posts of the last run keep theirs if its dev had only some folds.

    A champion has answers to its own dev alone, so today's dev must hold those posts for the two to compare.
    """
    fresh: Ints = rows[FOLD].to_numpy()
    last = history.runs[-1] if history.runs else None
    if not last or not 0 < last.dev_folds < last.folds == fresh.max() + 1:
        return fresh
    matches, before = _Matches(rows, [last]), last.splits["train"]
    by_post = before[FOLD].groupby(matches.numbers[before["text"]].to_numpy()).first()
    known = pd.Series(matches.posts).map(by_post)
    if "group" in rows:
        by_group = known.groupby(rows["group"].to_numpy())
        known = known.fillna(by_group.transform("first").where(by_group.transform("nunique") == 1))
    folds = np.where((known := known.groupby(copies).transform("first")).isna(), fresh, known).astype(int)
    is_even = np.bincount(folds, minlength=last.folds).min() >= len(rows) / last.folds / 2
    return np.asarray(folds) if is_even else fresh


def extend_holdout(
    rows: pd.DataFrame, copies: Ints, split: str, share: float, fresh: Flags, history: History
) -> Flags | None:
    """Return a mask of the rows to hold out given the earlier runs, or None if the `fresh` mask stands."""
    earlier = [
        data
        for data in history.runs
        if split in data.splits and not (split == "dev" and data.is_cross_fitted)
    ]
    if (stored := _previous_mask(rows, split, earlier)) is not None:
        is_nested = (stored <= fresh).all() or (fresh <= stored).all()
        if is_nested and not np.isin(copies[stored], copies[~stored]).any():  # it differs only by its share
            return None
        if stored.mean() >= share / 2:
            return stored
    earlier = earlier if split == "test" else earlier[-1:]
    others = [data for data in history.others if split == "test" and split in data.splits]
    if not earlier and not others:
        return None

    matches = _Matches(rows, [*history.runs, *others])
    known, aside = matches.any_of(history.runs), matches.any_of(earlier, [split])
    is_new = ~known
    for data in others:
        tested = matches.by_post([data], [split]) & is_new
        # A test file of another task may be this one's whole table, and any two tables share stock posts.
        if tested.mean() < 0.5 and not are_stock_phrases(rows["text"][tested].tolist()).all():
            known, earlier = known | matches.any_of([data]), [*earlier, data]
            aside = aside | (matches.any_of([data], [split]) & is_new)
    whole = set().union(
        *(_groups(data, [split]) - _groups(data, {*data.splits} - {split}) for data in earlier)
    )
    units = rows["text"].map(casefold).groupby(copies).transform("first")
    if whole and "group" in rows:
        units = ("group " + rows["group"]).where(~rows["group"].str.match(UNGROUPED), units)
        aside |= units.isin(whole).to_numpy()
        known |= units.isin(set().union(*(_groups(data, data.splits) for data in earlier))).to_numpy()
    if not aside.any():
        return None
    return np.isin(copies, copies[aside | _draw_units(rows, units, split, share, aside, known)])


def _draw_units(
    rows: pd.DataFrame, units: pd.Series, split: str, share: float, aside: Flags, known: Flags
) -> Flags:
    """Draw units to hold out: from the new rows alone, unless the split would get under half of its share."""
    sizes = units.value_counts()
    small = sizes.index[sizes <= share * len(rows)]
    chosen = [unit for unit in small if seed_from(split, unit) < share * 2**31]
    drawn = units.isin(chosen).to_numpy()
    drawn = drawn & ~known if (aside | (drawn & ~known)).mean() >= share / 2 else drawn
    classes = strata(rows["label"])
    return np.asarray(drawn & classes.isin(classes[~aside & ~drawn]))  # every class keeps a row


def _previous_mask(rows: pd.DataFrame, split: str, earlier: Sequence[TaskData]) -> Flags | None:
    """Return the split's mask from the latest run on the very same rows. A tie that it lacks was in dev."""
    keys = _row_hashes(rows) if earlier else pd.Series()
    for data in reversed(earlier):
        stored = {name: _row_hashes(each) for name, each in data.splits.items()}
        needed = pd.concat([stored["train"], stored[split]])
        lacking = ~keys.isin(pd.concat(stored.values())).to_numpy()
        if needed.isin(keys).all() and are_tied(rows)[lacking].all():
            return np.asarray(keys.isin(stored[split]) | (lacking & (split == "dev")))
    return None


def _row_hashes(rows: pd.DataFrame) -> pd.Series:
    """Hash each row. An ungrouped row's group is named after its split, so that is ignored."""
    groups = rows["group"].mask(rows["group"].str.match(UNGROUPED), "") if "group" in rows else ""
    contents = rows.reindex(columns=["id", "text", "label"], fill_value="").assign(group=groups)
    return pd.util.hash_pandas_object(contents, index=False)


class _Matches:
    """Matches a table's rows with those in the splits of earlier runs."""

    def __init__(self, rows: pd.DataFrame, runs: Sequence[TaskData]) -> None:
        columns = [rows["text"], *(each["text"] for data in runs for each in data.splits.values())]
        texts = pd.concat(columns).unique().tolist()
        self.numbers = pd.Series(copy_numbers(texts), texts)
        self.posts, self.ids = self.numbers[rows["text"]].to_numpy(), shown_ids(rows)

    def by_post(self, runs: Sequence[TaskData], splits: Sequence[str] | None = None) -> Flags:
        return np.isin(self.posts, self.numbers[_rows(runs, splits)["text"]])

    def any_of(self, runs: Sequence[TaskData], splits: Sequence[str] | None = None) -> Flags:
        """Match rows by post. An id may be a position, so it matches only a new post to a lost one."""
        stored = _rows(runs, splits)
        gone = stored["id"][~np.isin(self.numbers[stored["text"]], self.posts)]
        edited = self.ids.isin(gone[~gone.str.match(GENERATED_ID)]).to_numpy() & ~self.by_post(runs)
        return np.asarray(self.by_post(runs, splits) | edited)


def _rows(runs: Sequence[TaskData], splits: Sequence[str] | None) -> pd.DataFrame:
    found = [data.splits[split] for data in runs for split in splits or data.splits]
    frames = [pd.DataFrame({"id": shown_ids(rows), "text": rows["text"]}) for rows in found]
    return pd.concat(frames or [pd.DataFrame(columns=["id", "text"], dtype=str)], ignore_index=True)


def _groups(data: TaskData, splits: Iterable[str]) -> set[str]:
    columns = [data.splits[split]["group"] for split in splits if "group" in data.splits[split]]
    return {f"group {name}" for column in columns for name in column[~column.str.match(UNGROUPED)].unique()}
