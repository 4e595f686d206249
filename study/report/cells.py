"""Tables and their numbers, worded once for the page, CSV and LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from study.analysis.results import Estimated
from study.core.points import Points

Json = Mapping[str, Any]  # the report only reads
Cell = str | int | Points | None
Rows = list[list[Cell]]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    highlight: str | None = None  # the first cell of the row to stress

    def trimmed(self) -> "Table":
        """Drop the empty columns, such as those of a split that the task lacks."""
        kept = [at for at in range(len(self.header)) if any(row[at] not in (None, "") for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return Table(self.caption, [self.header[at] for at in kept], rows, self.highlight)

    @property
    def numeric(self) -> list[bool]:
        return [
            any(isinstance(cell, int | Points) for cell in column) for column in zip(*self.rows, strict=True)
        ]

    def plain(self) -> list[list[object]]:
        """Return the header and rows for a spreadsheet, with an interval's ends in columns of their own."""
        columns: list[list[object]] = []
        for title, *cells in zip(self.header, *self.rows, strict=True):
            columns.append([title, *(_number(c.value) if isinstance(c, Points) else c for c in cells)])
            intervals = [cell.interval if isinstance(cell, Points) else None for cell in cells]
            for end, side in enumerate(("low", "high") if any(intervals) else ()):
                columns.append([f"{title}, {side}", *(ends and _number(ends[end]) for ends in intervals)])
        return [list(row) for row in zip(*columns, strict=True)]


def points(fraction: float | None) -> Points | None:
    return None if fraction is None else Points(fraction)


def estimate(entry: Estimated | None, signed: bool = False) -> Points | None:
    return Points(entry["value"], entry["interval"], signed) if entry else None


def in_points(difference: Estimated) -> str:
    shown = Points(difference["value"], difference["interval"], signed=True)
    return f"{shown.figure} points ({shown.bounds})"


def compares(difference: Estimated) -> str:
    low, high = difference["interval"]
    return "beats" if low > 0 else "trails" if high < 0 else "can't be told apart from"


def score(entry: Json | None, measure: str) -> Points | None:
    """Return one measure and its interval from a system's `dev` or `test`, if it has them."""
    return Points(entry[measure], entry["intervals"][measure]) if entry and measure in entry else None


def _number(fraction: float) -> float:
    return round(100 * fraction, 4)
