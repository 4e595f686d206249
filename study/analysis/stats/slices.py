"""Scores for each value of a column. They are rates, since an F1 means nothing on a slice of one class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.analysis.stats.splits import Json
from study.core.metrics import Ints
from study.core.rates import rate
from study.core.targets import Target
from study.data.task import SLICE


def columns(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {column.removeprefix(SLICE): rows[column] for column in rows if column.startswith(SLICE)}


def parts(column: pd.Series, most: int | None = None) -> Iterator[tuple[str | None, int, Ints]]:
    """Each value with a count of 1 and its rows. Past the `most` commonest, the rest come as one, as None."""
    numbers, values = pd.factorize(column.fillna(""), sort=True)
    sizes = np.bincount(numbers)
    rows = np.split(np.argsort(numbers, kind="stable"), sizes.cumsum()[:-1])
    common = np.argsort(-sizes, kind="stable")[:most]
    for number in common:
        yield str(values[number]), 1, rows[number]
    if len(values) > len(common):
        yield None, len(values) - len(common), np.flatnonzero(~np.isin(numbers, common))


def rates(target: Target, truth: Ints, predicted: Ints, positive: int) -> Json:
    """Recall and false positives are those of the `positive` class."""
    wanted, flagged = (target.indicators(answers)[:, positive] for answers in (truth, predicted))
    return {
        "rows": len(truth),
        "accuracy": rate(target.agree(truth, predicted).sum(), len(truth)),
        "recall": rate((wanted & flagged).sum(), wanted.sum()),
        "false_positive_rate": rate((~wanted & flagged).sum(), (~wanted).sum()),
    }
