"""Multilabel targets as flags: a 1 or a 0 for each label in every row."""

from collections.abc import Sequence

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.labels.cells import set_cell

WORDS = {
    **dict.fromkeys(["true", "yes", "y", "x", "wahr"], "1"),
    **dict.fromkeys(["false", "no", "n", "falsch"], "0"),
}
UNLABELLED = ("-1", "-1.0")  # in every column of a row, as in Jigsaw's files


def read_flags(table: pd.DataFrame, columns: Sequence[str], file: str) -> pd.Series:
    """Read each row's set of labels from a column of flags for each label."""
    is_unlabelled = table[list(columns)].isin(UNLABELLED).all(axis=1)
    index, table = table.index, table[~is_unlabelled]
    flags = table[list(columns)].apply(as_flags)
    for name in columns:
        if len(odd := table[name][flags[name].isna() & table[name].str.strip().ne("")]):
            raise UserError(
                f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}" under "{name}", which takes 1 or 0.\n'
                "Turn scores into ones and zeros, and leave out the rows that nobody labelled."
            )
    return sets_from(flags).reindex(index, fill_value="")


def flag_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that `read_flags` could read together."""
    marked = table.isin(UNLABELLED)
    binary = [
        name for name in table if (as_flags(table[name]).notna() | marked[name] | table[name].eq("")).all()
    ]
    if (in_all := marked[binary].all(axis=1)).any():
        return [name for name in binary if marked[name].equals(in_all)]
    return [name for name in binary if not marked[name].any()]


def sets_from(flags: pd.DataFrame) -> pd.Series:
    """Turn flags into sets. A gap is a 0, but where a label's zeros are written it leaves the row blank."""
    names = flags.columns.to_numpy()
    sets = pd.Series([set_cell(names[row]) for row in flags.eq(1).to_numpy(bool)], flags.index, str)
    gaps = flags.isna()
    return sets.mask(gaps.loc[:, flags.eq(0).any()].any(axis=1) | gaps.all(axis=None), "")


def as_flags(cells: pd.Series) -> pd.Series:
    """Parse each cell as 1 or 0, or else as NaN."""
    spellings = {cell: WORDS.get(casefold(cell), casefold(cell).replace(",", ".")) for cell in cells.unique()}
    numbers = pd.to_numeric(cells.map(spellings), errors="coerce")
    return numbers.where(numbers.isin([0, 1]))
