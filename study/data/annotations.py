"""Labels as annotation tools export them: in a list, as a flag for each class, or with a verdict."""

import ast
import json
from contextlib import suppress

import pandas as pd

from study.core.errors import UserError
from study.data.label_sets import is_set, names_in, set_cell
from study.data.names import counted, fold
from study.data.tables.cells import as_text
from study.data.tables.columns import find_column

DECLINED = ("reject", "ignore")


def read_labels(
    table: pd.DataFrame, column: str, file: str, notes: list[str], separator: str | None = None
) -> pd.Series:
    """The cell of each row that its annotator did not decline. A list stays one until `as_classes`."""
    declined = _declined(table, column)
    cells = table[column].drop(declined)
    if len(declined):
        if cells.empty:
            raise UserError(f'{file} has no row whose "answer" is accept. Export the accepted rows.')
        notes.append(
            f'{file}: left out {counted(len(declined), "row")} whose "answer" is reject or ignore, '
            f"the first at row {declined[0]}."
        )
    labels = {cell: _label(cell, f"{file}, row {row}") for row, cell in cells.drop_duplicates().items()}
    if separator and any(labels.values()):  # then an empty cell is an answer too
        labels = {
            cell: each if is_set(each) else set_cell(each.split(separator)) for cell, each in labels.items()
        }
    return cells.map(labels).astype(str)


def has_several(cells: pd.Series) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if len(names_in(cell)) > 1])


def as_classes(cells: pd.Series, file: str | None = None) -> pd.Series:
    """Without a `file`, the cells are indexed by file and row."""
    if len(several := cells[has_several(cells)]):
        file, row = (file, several.index[0]) if file else several.index[0]
        raise UserError(
            f"{file}, row {row} has several labels: {several.iloc[0]:.80}\n"
            "A post has one class here. Keep one label for each row."
        )
    return cells.map({cell: "".join(names_in(cell)) for cell in cells.unique()}).astype(str)


def as_sets(cells: pd.Series) -> pd.Series:
    return cells.map({cell: cell.strip() and set_cell(names_in(cell)) for cell in cells.unique()}).astype(str)


def _declined(table: pd.DataFrame, label: str) -> pd.Index:
    """No rows, where the answers are the labels themselves, or are not an annotator's verdicts."""
    column = find_column(table, "answer")
    if column in (None, label):
        return table.index[:0]
    answers = table[column].map(fold).str.rstrip(".")
    are_verdicts = answers[answers.ne("")].isin(["accept", *DECLINED]).mean() > 0.5
    return table.index[answers.isin(DECLINED) & are_verdicts]


def _label(cell: str, place: str) -> str:
    match value := _parsed(cell.strip()):
        case dict() if all(flag in (0, 1, None) for flag in value.values()):
            chosen = [name for name, flag in value.items() if flag]
        case list() if not any(isinstance(item, list | dict) for item in value):
            chosen = value
        case dict() | list():
            raise UserError(
                f"{place} has scores or other details in place of a label: {cell:.80}\n"
                "Give each row the names of its labels, or name another column with `label: NAME`."
            )
        case _:
            return cell
    return set_cell(map(as_text, chosen))


def _parsed(cell: str) -> object:
    """A list or mapping as JSON, Python or numpy writes it, or else None."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(cell.replace("' '", "', '"))
    return None
