"""Several labels as a column each, with a 1 or a 0 in every row."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from study.core.errors import UserError
from study.data.checks import likely_separator
from study.data.label_sets import is_set, set_cell, tally
from study.data.names import fold
from study.data.settings import Columns
from study.data.tables.columns import find_column, infer_label, require_column

WORDS = {
    **dict.fromkeys(["true", "yes", "y", "x", "wahr"], "1"),
    **dict.fromkeys(["false", "no", "n", "falsch"], "0"),
}
MOSTLY = 0.8  # of a column's cells. The others are then mistakes to name, not a reason to pass it over


def flag_columns(table: pd.DataFrame, taken: Collection[str]) -> list[str]:
    """Those that hold ones and zeros, and at least one 1."""
    found = {name: _flags(table[name])[table[name].str.strip().ne("")] for name in table if name not in taken}
    return [name for name, flags in found.items() if flags.notna().mean() > MOSTLY and flags.eq(1).any()]


def read_flags(table: pd.DataFrame, columns: Sequence[str], file: str) -> pd.Series:
    """Where a column's zeros are written out, a row with a gap is unlabelled. Elsewhere, a gap is a 0."""
    flags = table[list(columns)].apply(_flags)
    for name in columns:
        if len(odd := table[name][flags[name].isna() & table[name].str.strip().ne("")]):
            raise UserError(
                f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}" under "{name}", which takes 1 or 0.\n'
                "Turn scores into ones and zeros, and leave out the rows that nobody labelled."
            )
    sets = pd.Series([set_cell(flags.columns[row]) for row in flags.eq(1).to_numpy()], table.index, str)
    gaps = flags.isna()
    return sets.mask(gaps.loc[:, flags.eq(0).any()].any(axis=1) | gaps.all(axis=None), "")


def _flags(cells: pd.Series) -> pd.Series:
    """1, 0, or missing for any other cell."""
    spellings = {cell: WORDS.get(fold(cell), fold(cell).replace(",", ".")) for cell in cells.unique()}
    numbers = pd.to_numeric(cells.map(spellings), errors="coerce")
    return numbers.where(numbers.isin([0, 1]))


def label_layout(table: pd.DataFrame, file: str, stated: Columns, taken: Collection[str]) -> dict[str, Any]:
    """The keys that say where a table's labels are, as far as its cells show. Stated ones stand."""
    if stated.labels:
        return {}
    try:
        label = (
            require_column(table, stated.label, "label", file)
            if stated.label
            else infer_label(table, file, taken)
        )
    except UserError:
        slices = [find_column(table, place) or "" for place in stated.slices]
        if stated.label or len(flags := flag_columns(table, {*taken, *slices})) < 2:
            raise
        return {"labels": flags}
    cells = table[label].str.strip()
    is_open = "label_separator" not in stated.model_fields_set and not any(map(is_set, cells.unique()))
    separator = is_open and likely_separator(tally(cells))
    return {"label": label} | ({"label_separator": separator} if separator else {})
