"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from study.data.tables.cells import Row

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)
ANSWERS = re.compile(r"(predicted_)*disagreement")  # a column of every table of predictions


def defused(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula. A label like -1 is none.

    A formula behind the author's own apostrophes gets one more, so that `restored` can't take one of theirs.
    """
    return f"'{cell}" if _is_formula(cell) else cell


def restored(cell: str) -> str:
    return cell.removeprefix("'") if _is_formula(cell) else cell


def restored_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """A table of predictions as it was before it was defused. In any other, an apostrophe is the author's."""
    ours = False
    for number, cells in rows:
        if number == 0:
            ours = any(map(ANSWERS.fullmatch, cells)) and any("p_" in name for name in cells)
        yield number, list(map(restored, cells)) if ours else cells


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _is_formula(cell: str) -> bool:
    bare = cell.lstrip("'")
    return bool(FORMULA.match(bare)) and not NUMBER.fullmatch(bare)
