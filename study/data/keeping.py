"""Carving a table that earlier runs have carved, so that a row that was held out stays held out."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.core.hashing import seed_from
from study.data.label_sets import strata
from study.data.names import fold
from study.data.task import TaskData

ALONE = r"(?:train|dev|test) row "  # starts the name of a row's own group, which another table may reuse


def kept(
    rows: pd.DataFrame, split: str, share: float, fresh: NDArray[np.bool_], history: Sequence[TaskData]
) -> NDArray[np.bool_] | None:
    """Which rows to set aside, or None if the `fresh` carving stands. The last of `history` is the latest.

    A row is known by its post, since ids may be positions and labels may be corrected.
    """
    earlier = [
        data for data in history if split in data.splits and not (split == "dev" and data.is_cross_fitted)
    ]
    posts = rows["text"].map(fold) if earlier else rows["text"]
    if any(_is_repeated(posts, fresh, data, split) for data in earlier):
        return None
    earlier = earlier if split == "test" else earlier[-1:]
    held = set().union(*(_posts(data, [split]) for data in earlier))
    whole = set().union(
        *(_groups(data, [split]) - _groups(data, {*data.splits} - {split}) for data in earlier)
    )
    units = posts
    if whole and "group" in rows:
        units = ("group " + rows["group"]).where(~rows["group"].str.match(ALONE), posts)
    aside = posts.isin(held) | units.isin(whole)
    if not aside.any():
        return None

    known = set().union(*(_posts(data, data.splits) | _groups(data, data.splits) for data in history))
    drawn = units.map(lambda unit: seed_from(split, unit) / 2**31 < share)
    new = drawn & ~posts.isin(known) & ~units.isin(known)
    drawn = new if (aside | new).mean() >= share / 2 else drawn
    classes = strata(rows["label"])
    drawn &= classes.isin(classes[~aside & ~drawn])  # every class keeps a row
    return np.asarray(posts.isin(posts[aside | drawn]))


def _is_repeated(posts: pd.Series, fresh: NDArray[np.bool_], data: TaskData, split: str) -> bool:
    """Whether it is the same table, carved as it was then, if perhaps by another share."""
    then, now = _posts(data, [split]), set(posts[fresh])
    is_same = _posts(data, ["train", split]) <= set(posts) <= _posts(data, data.splits)
    return is_same and (then <= now or now <= then)


def _posts(data: TaskData, splits: Iterable[str]) -> set[str]:
    return set().union(*(data.posts[split] for split in splits))


def _groups(data: TaskData, splits: Iterable[str]) -> set[str]:
    columns = [data.splits[split]["group"] for split in splits if "group" in data.splits[split]]
    return {f"group {name}" for column in columns for name in column[~column.str.match(ALONE)]}
