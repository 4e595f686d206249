"""Labels as annotation tools export them: in a list, as a flag for each class, or with a verdict."""

import ast
import json
from contextlib import suppress

import pandas as pd

from study.core.errors import UserError
from study.data.names import counted, fold
from study.data.tables.cells import as_text
from study.data.tables.columns import find_column

DECLINED = ("reject", "ignore")


def read_labels(table: pd.DataFrame, column: str, file: str, notes: list[str]) -> pd.Series:
    """The label of each row that its annotator did not decline."""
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
    return cells.map(labels).astype(str)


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
                "Give each row the name of one class, or name another column with `label: NAME`."
            )
        case _:
            return cell
    if len(chosen) > 1:
        raise UserError(
            f"{place} has several labels: {cell:.80}\n"
            "A post has one class here. Keep one label for each row, or make one task for each label."
        )
    return as_text(chosen[0]) if chosen else ""


def _parsed(cell: str) -> object:
    """A list or mapping as JSON, Python or numpy writes it, or else None."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(cell.replace("' '", "', '"))
    return None
