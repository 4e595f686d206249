"""A sample of the user's own copy of SOLID, whose labels are the confidences of other models."""

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.data.names import join_names, pluralize
from study.data.settings import Solid
from study.data.tables.columns import find_column
from study.data.tables.table import read_chunks

CHUNK = 100_000  # rows
SIDES = {"a": ("OFF", "NOT"), "b": ("UNT", "TIN")}  # `average` is the confidence in the first
TARGETS = {"average_ind": "IND", "average_grp": "GRP", "average_oth": "OTH"}


def sample_solid(solid: Solid, level: str, notes: list[str], chunk: int = CHUNK) -> pd.DataFrame:
    """Sample rows at random, and keep the file's order. A larger sample contains a smaller one."""
    rng = np.random.RandomState(solid.seed)
    kept: list[pd.DataFrame] = []
    cutoff, total, blank = 1.0, 0, 0
    for table in read_chunks(solid.path, solid, chunk):
        rows = _columns(table, level, solid.path.name).assign(lot=rng.random_sample(len(table)))
        has_text = rows["text"].str.strip().ne("")
        total, blank = total + len(rows), blank + int((~has_text).sum())
        kept.append(rows[has_text & (rows["lot"] < cutoff)])
        if sum(map(len, kept)) > 2 * solid.rows:  # pruning after every chunk would be quadratic
            kept = [pd.concat(kept).nsmallest(solid.rows, "lot")]
            cutoff = kept[0]["lot"].max()
    rows = pd.concat(kept).nsmallest(solid.rows, "lot").sort_index()
    if rows.empty:
        raise UserError(f"{solid.path.name} has no row with text. Use the copy that has the tweets.")
    rule = (
        f"{SIDES[level][0]} from an average of {solid.threshold}" if level in SIDES else "the largest average"
    )
    notes += table.attrs["notes"]
    notes.append(
        f"Trained on OLID plus {len(rows):,} of the {total:,} rows of SOLID ({solid.path.name}, "
        f"seed {solid.seed}, {rule}). Dev is from OLID alone."
    )
    if blank:
        notes.append(f"{solid.path.name}: left out {pluralize(blank, 'row')} without text.")
    labels = _labels(rows.drop(columns=["id", "text", "lot"]), level, solid)
    return pd.DataFrame({"id": "solid:" + rows["id"], "text": rows["text"], "label": labels})


def _columns(table: pd.DataFrame, level: str, file: str) -> pd.DataFrame:
    wanted = ["id", "text", *(["average"] if level in SIDES else TARGETS)]
    found = {name: find_column(table, name) for name in wanted}
    if not found["text"]:
        raise UserError(
            f"{file} has no text column. Its columns are: {join_names(table.columns)}.\n"
            "SOLID's public release has only the tweets' ids. Use the copy that was given to the shared "
            "task's participants, or remove `solid` to train on OLID alone."
        )
    if not all(found.values()):
        raise UserError(
            f"{file} is not SOLID's file for sub-task {level.upper()}, which has the columns "
            f"{join_names(wanted)}. Its columns are: {join_names(table.columns)}.\n"
            "Name the right one in `solid.path`."
        )
    return pd.DataFrame({name: table[column] for name, column in found.items()})


def _labels(cells: pd.DataFrame, level: str, solid: Solid) -> pd.Series:
    averages = cells.apply(pd.to_numeric, errors="coerce")
    if len(wrong := cells[~(averages.ge(0) & averages.le(1)).all(axis=1)]):
        raise UserError(
            f"{solid.path.name}, row {wrong.index[0]}: an average must be a number from 0 to 1, but got "
            f'"{join_names(wrong.iloc[0])}". Correct or remove the row.'
        )
    if level in SIDES:
        above, below = SIDES[level]
        return averages["average"].ge(solid.threshold).map({True: above, False: below})
    return averages.idxmax(axis=1).map(TARGETS)
