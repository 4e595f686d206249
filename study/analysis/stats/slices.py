"""Scores for each value of a column. They are rates, since an F1 means nothing on a slice of one class."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from study.analysis.results import SliceRates
from study.analysis.stats.rates import rate_of, rate_or_none
from study.core.errors import UserError
from study.core.metrics import Ints
from study.core.targets import Target
from study.data.columns.dates import in_periods, looks_like_dates, parse_dates
from study.data.task import SLICE


def columns(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns to slice by. One of dates is grouped into periods, if its cells can be read."""
    found = {column.removeprefix(SLICE): rows[column] for column in rows if column.startswith(SLICE)}
    for title, column in found.items():
        if not are_periods(column) and looks_like_dates(cells := column.fillna(""), title):
            with suppress(UserError):  # the members have trained by now, and each value is still a slice
                dates = parse_dates(cells.reset_index(drop=True), title, "")
                found[title] = in_periods(dates).set_axis(column.index)
    return found


def are_periods(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.cat.ordered)


def parts(column: pd.Series, most: int | None = None) -> Iterator[tuple[str | None, int, Ints]]:
    """Yield (value, 1, rows) for the `most` commonest values, and then (None, count, rows) for the rest.

    Periods come in time order.
    """
    numbers, values = pd.factorize(column.fillna(""), sort=True)
    sizes = np.bincount(numbers)
    rows = np.split(np.argsort(numbers, kind="stable"), sizes.cumsum()[:-1])
    common = np.argsort(-sizes, kind="stable")[:most]
    for number in np.sort(common) if are_periods(column) else common:
        yield str(values[number]), 1, rows[number]
    if len(values) > len(common):
        yield None, len(values) - len(common), np.flatnonzero(~np.isin(numbers, common))


def rates(target: Target, truth: Ints, predicted: Ints, positive: int) -> SliceRates:
    """Return a slice's accuracy, and the recall and false-positive rate of the `positive` class."""
    wanted, flagged = (target.indicators(answers)[:, positive] for answers in (truth, predicted))
    return {
        "rows": len(truth),
        "accuracy": rate_of(target.agree(truth, predicted)),
        "recall": rate_or_none(flagged[wanted]),
        "false_positive_rate": rate_or_none(flagged[~wanted]),
    }
