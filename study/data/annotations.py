"""Parsing labels as tables hold them: alone, in a list, or as flags."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

import pandas as pd

from study.core.errors import UserError
from study.data.exports.tools import answered_rows
from study.data.labels.cells import is_set, names_in, set_cell
from study.data.labels.flags import sets_from
from study.data.labels.spellings import respell
from study.data.names import pluralize
from study.data.settings import Columns
from study.data.tables.cells import as_text

NUMPY_GAP = re.compile(r"(?<=[\w.])\s+(?=[\w.-])")  # between numbers, where a list has commas
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
BARE_LIST = re.compile(r"\[[^\[\]{}]*\]")  # such as [toxic, insult]


def read_labels(
    table: pd.DataFrame, column: str, file: str, notes: list[str], separator: str | None = None
) -> pd.Series:
    """Parse the label of each row whose answer counts. A list stays one until `as_classes`."""
    cells = answered_rows(table, column, file, notes)[column]
    labels = _parse_labels(cells.drop_duplicates(), file)
    if separator and any(labels.values()):  # then an empty cell is an answer too
        labels = {
            cell: each if is_set(each) or each != cell else set_cell(each.split(separator))
            for cell, each in labels.items()
        }
    return cells.map(labels).astype(str)


def has_multiple_labels(cells: pd.Series) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if len(names_in(cell)) > 1])


def has_row_of_zeros(cells: pd.Series) -> bool:
    """Return whether a row of positional flags is all zeros, which only a multilabel task can express."""
    values = parse_cells(cells.unique()).values()
    return _are_flags(values) and any(isinstance(value, list) and set(value) == {0} for value in values)


def as_classes(cells: pd.Series, file: str | None = None) -> pd.Series:
    """Return each cell's one class, and refuse several. Without a `file`, the index is (file, row)."""
    if len(crowded := cells[has_multiple_labels(cells)]):
        file, row = (file, crowded.index[0]) if file else crowded.index[0]
        raise UserError(
            f"{file}, row {row} has several labels: {crowded.iloc[0]:.80}\n"
            "A post has one class here. Keep one label for each row."
        )
    return cells.map({cell: "".join(names_in(cell)) for cell in cells.unique()}).astype(str)


def as_sets(cells: pd.Series) -> pd.Series:
    return cells.map({cell: cell.strip() and set_cell(names_in(cell)) for cell in cells.unique()}).astype(str)


def blank_label(cells: pd.Series, stated: Columns, file: str) -> str:
    """Return the class that a blank stands for. If there are many, ask: a sheet may mark only bad posts."""
    blank = cells.str.strip().eq("")
    if not stated.states("blank_label") and not blank.all():
        labels = cells[~blank].unique()
        if blank.mean() > 0.5 or (len(labels) == 1 and blank.any() and not is_set(labels[0])):
            raise UserError(
                f"{file} has no label in {blank.sum():,} of its {pluralize(len(cells), 'row')}.\n"
                "If a blank is a class, name it, as in `blank_label: fine`. If nobody has labelled those "
                "rows, leave them out with `blank_label: null`."
            )
    return "" if blank.all() else stated.blank_label or ""


def _parse_labels(distinct: pd.Series, file: str) -> dict[str, str]:
    """Map each distinct cell to a set of labels, to itself, or to a blank if one of its flags is missing."""
    values = parse_cells(distinct)
    by_position = _are_flags(values.values())
    labels, flags = {}, {}
    for row, cell in distinct.items():
        value = values[cell]
        match dict(enumerate(value)) if by_position and isinstance(value, list) else value:
            case None:
                labels[cell] = cell
            case {"choices": list(items)} if _are_names(items):
                labels[cell] = set_cell(map(as_text, items))
            case dict(named) if all(flag in (0, 1, None) for flag in named.values()):
                flags[cell] = {as_text(name): flag for name, flag in named.items()}
            case list(items) if _are_names(items):
                labels[cell] = set_cell(map(as_text, items))
            case _:
                raise UserError(
                    f"{file}, row {row} has scores or other details in place of a label: {cell:.80}\n"
                    "Give each row the names of its labels, each once, or name another column with "
                    "`label: NAME`. A column of annotators' votes goes under `votes`."
                )
    spelt = respell(Counter(name for each in flags.values() for name in each), {})
    rows = [{spelt[name]: flag for name, flag in each.items()} for each in flags.values()]
    return labels | dict(sets_from(pd.DataFrame(rows, list(flags), dtype=float)))


def _are_flags(values: Collection[object]) -> bool:
    lists = [value for value in values if isinstance(value, list) and value]
    lengths = set(map(len, lists))
    are_binary = all(flag in (0, 1, None) for each in lists for flag in each)
    return len(lengths) == 1 and lengths != {1} and are_binary


def _are_names(items: list[object]) -> bool:
    """Return whether the items are label names. A repeat is a vote or a flag, and a fraction a score."""
    if any(isinstance(item, list | tuple | dict) or (isinstance(item, float) and item % 1) for item in items):
        return False
    return len(set(map(as_text, items))) == len(items)


def parse_cells(cells: Collection[str]) -> dict[str, object]:
    """Parse each cell as a list or mapping. Brackets around plain words count only if every cell has them."""
    values = {cell: _parse_literal(cell.strip()) for cell in cells}
    filled = {cell: cell.strip() for cell in cells if cell.strip()}
    if all(map(BARE_LIST.fullmatch, filled.values())) and any("," in cell for cell in filled):
        for cell in filter(lambda cell: values[cell] is None, filled):
            values[cell] = [name.strip() for name in filled[cell][1:-1].split(",")]
    return values


def _parse_literal(cell: str) -> object:
    """Parse a list or mapping as JSON, Python or numpy writes it, or else return None."""
    if cell.startswith(("[", "{", "(")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        python = NUMPY_SCALAR.sub(r"\1", cell)
        spaced = re.sub(r"'\s+'", "', '", python) if "'" in python else NUMPY_GAP.sub(", ", python)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(spaced)
            if isinstance(value, list | tuple | set | dict):
                return value if isinstance(value, dict) else list(value)
    return None
