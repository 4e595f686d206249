"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from study.data.tables.cells import Row

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula. A label like -1 is none.

    A formula behind the author's own apostrophes gets one more, so that unescaping can't take one of theirs.
    """
    return f"'{cell}" if _is_formula(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def unescape_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """Undo `defused` in any table, since a user may keep only some of our columns, or paste our rows."""
    return ((number, list(map(unescape_formula, cells))) for number, cells in rows)


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    escaped = ([escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(escaped)
    return text.getvalue()


def _is_formula(cell: str) -> bool:
    bare = cell.lstrip("'")
    return bool(FORMULA.match(bare)) and not NUMBER.fullmatch(bare)
