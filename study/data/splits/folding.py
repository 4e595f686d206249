"""Cross-fitting: each training row gets a fold, and is answered by the member that left that fold out."""

import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Ints
from study.data.checks import files_of
from study.data.limits import FEWEST_ROWS
from study.data.splits.units import assign_folds
from study.data.task import FOLD
from study.text.copies import copy_numbers


def with_folds(rows: pd.DataFrame, count: int, copies: Ints | None = None) -> pd.DataFrame:
    """Add a column of stratified folds. Copies share a fold, and so does a group where that is possible."""
    if len(rows) < (fewest := max(FEWEST_ROWS, count)):
        raise UserError(
            f"{files_of(rows)} has too few rows for {count} folds. That takes {fewest}. Add rows."
        )
    copies = copy_numbers(rows["text"].tolist()) if copies is None else copies
    return rows.assign(**{FOLD: assign_folds(rows, copies, count)})
