"""Splitting by date, so that a model is scored on posts that are newer than those it learnt from."""

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Flags, Ints
from study.data.checks import files_of
from study.data.limits import FEWEST_ROWS
from study.data.names import pluralize

DATE = "date"  # the column of each row's time, in ISO form. A row without one is older than the others
MOST_HELD = 0.6  # of the rows


def newest(rows: pd.DataFrame, share: float, split: str, notes: list[str]) -> Flags:
    """Mark about this share of the rows, from the newest back. Rows of one date stay together."""
    dates = rows[DATE]
    shares = dates[dates.ne("")].value_counts().sort_index(ascending=False).cumsum() / len(rows)
    if len(rows) < FEWEST_ROWS or (shares := shares[shares.between(share / 4, MOST_HELD)]).empty:
        raise UserError(
            f"{files_of(rows)} has too few rows with different dates to make the newest {share:.0%} the "
            f"{split} split.\nAdd rows, or split at random with `date: null`."
        )
    aside = dates.ge(first := (shares - share).abs().idxmin())
    labels = rows["label"].replace("", None)
    if labels[~aside].nunique() < 2 or (split == "dev" and labels[aside].nunique() < 2):
        raise UserError(
            f"The rows of {files_of(rows)} on one side of {_shown(first)} are all of one class, so no "
            f"{split} split can start there.\nCheck the dates, or split at random with `date: null`."
        )
    span = f"from {_shown(first)} to {_shown(dates.max())}"
    notes.append(f"The {split} split is the {pluralize(int(aside.sum()), 'row')} {span}.")
    return np.asarray(aside)


def folds_by_date(rows: pd.DataFrame, count: int, notes: list[str]) -> Ints:
    """Return each row's fold. The first fold has the newest rows, and each later one has older rows."""
    is_first = newest(rows, 1 / count, "dev", notes)
    ages = rows[DATE][~is_first].rank(method="first", ascending=False).to_numpy(int) - 1
    folds = np.zeros(len(rows), int)
    folds[~is_first] = 1 + ages * (count - 1) // len(ages)
    return folds


def _shown(date: str) -> str:
    return date.removesuffix(" 00:00:00")
