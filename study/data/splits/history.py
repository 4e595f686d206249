"""Splitting a table that earlier runs have split, so that a row that was held out stays held out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from study.core.hashing import seed_from
from study.core.metrics import Flags, Ints
from study.core.spelling import fold
from study.data.annotators.votes import are_tied
from study.data.labels.cells import strata
from study.data.picks import Picks
from study.data.task import FOLD, TaskData, shown_ids
from study.text.copies import are_stock, copy_numbers

ALONE = r"(?:train|dev|test) row "  # starts the name of a row's own group, which another table may reuse
MADE_UP = r"(?:\d+:)?(?:train|dev|test)-\d+$"  # an id that is only the row's position


class History(NamedTuple):
    """The rows of a store's earlier runs."""

    own: Sequence[TaskData] = ()  # the task's, with the latest last
    others: Sequence[TaskData] = ()  # any of which may be the same table under another name
    picks: Sequence[Picks] = ()

    @property
    def rows(self) -> list[pd.DataFrame]:
        """Every split of the task's own runs."""
        return [data.splits[split] for data in self.own for split in data.distinct_splits]


def kept_folds(rows: pd.DataFrame, count: int, history: History) -> Ints | None:
    """Those that the very same rows were given before."""
    for data in reversed(history.own):
        if data.folds == count and np.array_equal(_keys(data.splits["train"]), _keys(rows)):
            return np.asarray(data.splits["train"][FOLD])
    return None


def inherited_folds(rows: pd.DataFrame, copies: Ints, history: History) -> Ints:
    """Return the rows' folds, in which the posts of the last run keep theirs if its dev had only some folds.

    A champion has answers to its own dev alone, so today's dev must hold those posts for the two to compare.
    """
    fresh: Ints = rows[FOLD].to_numpy()
    last = history.own[-1] if history.own else None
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


def kept(
    rows: pd.DataFrame, copies: Ints, split: str, share: float, fresh: Flags, history: History
) -> Flags | None:
    """Which rows to set aside, or None if the `fresh` carving stands."""
    earlier = [
        data for data in history.own if split in data.splits and not (split == "dev" and data.is_cross_fitted)
    ]
    if (stored := _as_before(rows, split, earlier)) is not None:
        is_nested = (stored <= fresh).all() or (fresh <= stored).all()
        if is_nested and not np.isin(copies[stored], copies[~stored]).any():  # it differs only by its share
            return None
        if stored.mean() >= share / 2:
            return stored
    earlier = earlier if split == "test" else earlier[-1:]
    others = [data for data in history.others if split == "test" and split in data.splits]
    if not earlier and not others:
        return None

    rows_in = _Matches(rows, [*history.own, *others])
    known, aside = rows_in.any_of(history.own), rows_in.any_of(earlier, [split])
    is_new = ~known
    for data in others:
        tested = rows_in.by_post([data], [split]) & is_new
        # A test file of another task may be this one's whole table, and any two tables share stock posts.
        if tested.mean() < 0.5 and not are_stock(rows["text"][tested].tolist()).all():
            known, earlier = known | rows_in.any_of([data]), [*earlier, data]
            aside = aside | (rows_in.any_of([data], [split]) & is_new)
    whole = set().union(
        *(_groups(data, [split]) - _groups(data, {*data.splits} - {split}) for data in earlier)
    )
    units = rows["text"].map(fold).groupby(copies).transform("first")
    if whole and "group" in rows:
        units = ("group " + rows["group"]).where(~rows["group"].str.match(ALONE), units)
        aside |= units.isin(whole).to_numpy()
        known |= units.isin(set().union(*(_groups(data, data.splits) for data in earlier))).to_numpy()
    if not aside.any():
        return None
    return np.isin(copies, copies[aside | _drawn(rows, units, split, share, aside, known)])


def _drawn(
    rows: pd.DataFrame, units: pd.Series, split: str, share: float, aside: Flags, known: Flags
) -> Flags:
    """At random from the new rows, unless that would leave the split with less than half of its share."""
    sizes = units.value_counts()
    lucky = [
        unit for unit in sizes.index[sizes <= share * len(rows)] if seed_from(split, unit) < share * 2**31
    ]
    drawn = units.isin(lucky).to_numpy()
    drawn = drawn & ~known if (aside | (drawn & ~known)).mean() >= share / 2 else drawn
    classes = strata(rows["label"])
    return np.asarray(drawn & classes.isin(classes[~aside & ~drawn]))  # every class keeps a row


def _as_before(rows: pd.DataFrame, split: str, earlier: Sequence[TaskData]) -> Flags | None:
    """The split of the latest run on the very same rows. A tie that it lacks was carved for dev."""
    keys = _keys(rows) if earlier else pd.Series()
    for data in reversed(earlier):
        stored = {name: _keys(each) for name, each in data.splits.items()}
        needed = pd.concat([stored["train"], stored[split]])
        lacking = ~keys.isin(pd.concat(stored.values())).to_numpy()
        if needed.isin(keys).all() and are_tied(rows)[lacking].all():
            return np.asarray(keys.isin(stored[split]) | (lacking & (split == "dev")))
    return None


def _keys(rows: pd.DataFrame) -> pd.Series:
    """A row's own group is named after the split that it was read from, so it is no part of its key."""
    groups = rows["group"].mask(rows["group"].str.match(ALONE), "") if "group" in rows else ""
    contents = rows.reindex(columns=["id", "text", "label"], fill_value="").assign(group=groups)
    return pd.util.hash_pandas_object(contents, index=False)


class _Matches:
    """Which of a table's rows are in the splits of earlier runs."""

    def __init__(self, rows: pd.DataFrame, runs: Sequence[TaskData]) -> None:
        columns = [rows["text"], *(each["text"] for data in runs for each in data.splits.values())]
        texts = pd.concat(columns).unique().tolist()
        self.numbers = pd.Series(copy_numbers(texts), texts)
        self.posts, self.ids = self.numbers[rows["text"]].to_numpy(), shown_ids(rows)

    def by_post(self, runs: Sequence[TaskData], splits: Sequence[str] | None = None) -> Flags:
        return np.isin(self.posts, self.numbers[_rows(runs, splits)["text"]])

    def any_of(self, runs: Sequence[TaskData], splits: Sequence[str] | None = None) -> Flags:
        """By its post. An id may be a position, so it counts only for a new post in place of a lost one."""
        stored = _rows(runs, splits)
        gone = stored["id"][~np.isin(self.numbers[stored["text"]], self.posts)]
        edited = self.ids.isin(gone[~gone.str.match(MADE_UP)]).to_numpy() & ~self.by_post(runs)
        return np.asarray(self.by_post(runs, splits) | edited)


def _rows(runs: Sequence[TaskData], splits: Sequence[str] | None) -> pd.DataFrame:
    found = [data.splits[split] for data in runs for split in splits or data.splits]
    frames = [pd.DataFrame({"id": shown_ids(rows), "text": rows["text"]}) for rows in found]
    return pd.concat(frames or [pd.DataFrame(columns=["id", "text"], dtype=str)], ignore_index=True)


def _groups(data: TaskData, splits: Iterable[str]) -> set[str]:
    columns = [data.splits[split]["group"] for split in splits if "group" in data.splits[split]]
    return {f"group {name}" for column in columns for name in column[~column.str.match(ALONE)].unique()}
