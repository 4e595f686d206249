"""Cross-fitting: each training row gets a fold, and is answered by the member that left that fold out."""

import pandas as pd

from study.core.errors import UserError
from study.core.metrics import Ints
from study.data.checks import files_of
from study.data.limits import FEWEST_ROWS
from study.data.splits.units import folded
from study.data.task import FOLD
from study.text.copies import copy_numbers


def with_folds(rows: pd.DataFrame, count: int, copies: Ints | None = None) -> pd.DataFrame:
    """Stratified, with each post's copies in its fold, and each group in one where the groups allow it."""
    if len(rows) < (fewest := max(FEWEST_ROWS, count)):
        raise UserError(
            f"{files_of(rows)} has too few rows for {count} folds. That takes {fewest}. Add rows."
        )
    copies = copy_numbers(rows["text"].tolist()) if copies is None else copies
    return rows.assign(**{FOLD: folded(rows, copies, count)})
