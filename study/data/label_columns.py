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

FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "y", "x", "wahr"], True),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "no", "n", "falsch"], False),
}


def flag_columns(table: pd.DataFrame, taken: Collection[str]) -> list[str]:
    """Those that hold nothing but ones and zeros, and at least one 1."""
    found = {name: set(map(fold, table[name].unique())) - {""} for name in table if name not in taken}
    return [name for name, cells in found.items() if cells <= set(FLAGS) and any(map(FLAGS.get, cells))]


def read_flags(table: pd.DataFrame, columns: Sequence[str], file: str) -> pd.Series:
    """Where zeros are written out, a row with a gap is unlabelled. Where they aren't, a gap is a 0."""
    cells = table[list(columns)].map(fold)
    for name in columns:
        if len(odd := table[name][~cells[name].isin(["", *FLAGS])]):
            raise UserError(
                f'{file}, row {odd.index[0]} has "{odd.iloc[0]:.40}" under "{name}", which takes 1 or 0.\n'
                "Turn scores into ones and zeros, and leave out the rows that nobody labelled."
            )
    ones, gaps = cells.isin([cell for cell, flag in FLAGS.items() if flag]), cells.eq("")
    sets = pd.Series([set_cell(ones.columns[row]) for row in ones.to_numpy()], table.index, str)
    writes_zeros = (~ones & ~gaps).any()
    return sets.mask(gaps.loc[:, writes_zeros].any(axis=1) | gaps.all(axis=None), "")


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
