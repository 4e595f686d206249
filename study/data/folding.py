"""Cross-fitting: each training row gets a fold, and is answered by the member that left that fold out."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from study.core.errors import UserError
from study.core.metrics import Ints
from study.data.checks import files_of
from study.data.label_sets import stratum_numbers
from study.data.limits import FEWEST_ROWS
from study.data.names import fold
from study.data.splits import folds
from study.data.task import FOLD


def with_folds(rows: pd.DataFrame, count: int, notes: list[str]) -> pd.DataFrame:
    """Stratified, with each group in one fold where the groups allow it, and each post with its copies."""
    if len(rows) < (fewest := max(FEWEST_ROWS, count)):
        raise UserError(
            f"{files_of(rows)} has too few rows for {count} folds. That takes {fewest}. Add rows."
        )
    targets, copies = stratum_numbers(rows["label"]), pd.factorize(rows["text"].map(fold))[0]
    units = {"each post with its copies": copies}
    if "group" in rows:
        # A few stock posts, such as "thanks", can tie most threads into one. The groups matter more then.
        groups = pd.factorize(rows["group"])[0]
        both = _joined(copies, groups)
        units = {"each group, and each post with its copies,": both, "each group": groups} | units
    for rank, (what, unit) in enumerate(units.items()):
        numbers = folds(targets, unit, count)
        if pd.Series(numbers).groupby(unit).nunique().max() == 1 and len(set(numbers)) == count:
            notes.append(f"The training rows are in {count} folds, stratified by label, with {what} in one.")
            break
        if rank == 0:
            notes.append(
                f"The folds can't keep {what} together, as too many rows are tied. That flatters dev."
            )
    else:
        numbers = folds(targets, None, count)
    return rows.assign(**{FOLD: numbers})


def _joined(copies: Ints, groups: Ints) -> Ints:
    """Each row's unit: a post that is in two groups ties them together."""
    numbers = groups + len(copies)
    ties = coo_array((np.ones(len(copies)), (copies, numbers)), shape=(2 * len(copies),) * 2)
    return np.asarray(connected_components(ties, directed=False)[1][copies])
