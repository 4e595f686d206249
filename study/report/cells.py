"""Tables and their numbers, worded once for the page, CSV and LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from study.analysis.results import Estimated
from study.core.points import Points

Json = Mapping[str, Any]  # the report only reads


@dataclass(frozen=True)
class MeanPoints(Points):
    """The mean score of several seeds, with their standard deviation."""

    sd: float = 0

    @property
    def figure(self) -> str:
        return f"{super().figure} ± {Points(self.sd)}"


@dataclass(frozen=True)
class PValue(Points):
    @property
    def figure(self) -> str:
        return "<0.001" if self.value < 0.001 else f"{self.value:.3f}"


Cell = str | int | Points | None
Rows = list[list[Cell]]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    highlight: str | None = None  # the first cell of the row to stress
    names: Mapping[str, str] = field(default_factory=dict)  # what a paper prints in place of these cells
    is_ranked: bool = False  # whether a paper has each column's best score in bold

    def trimmed(self) -> "Table":
        """Drop the empty columns, such as those of a split that the task lacks."""
        kept = [at for at in range(len(self.header)) if any(row[at] not in (None, "") for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, header=[self.header[at] for at in kept], rows=rows)

    @property
    def numeric(self) -> list[bool]:
        return [
            any(isinstance(cell, int | Points) for cell in column) for column in zip(*self.rows, strict=True)
        ]

    def plain(self) -> list[list[object]]:
        """Return the header and rows for a spreadsheet, with an interval's ends in columns of their own."""
        columns: list[list[object]] = []
        for title, *cells in zip(self.header, *self.rows, strict=True):
            columns.append([title, *map(_plain, cells)])
            deviations = [_number(cell.sd) if isinstance(cell, MeanPoints) else None for cell in cells]
            if any(each is not None for each in deviations):
                columns.append([f"{title}, SD", *deviations])
            intervals = [cell.interval if isinstance(cell, Points) else None for cell in cells]
            for end, side in enumerate(("low", "high") if any(intervals) else ()):
                columns.append([f"{title}, {side}", *(ends and _number(ends[end]) for ends in intervals)])
        return [list(row) for row in zip(*columns, strict=True)]


def points(fraction: float | None) -> Points | None:
    return None if fraction is None else Points(fraction)


def estimate(entry: Estimated | None, signed: bool = False) -> Points | None:
    return Points(entry["value"], entry["interval"], signed) if entry else None


def in_points(difference: Estimated) -> str:
    """Format a difference. A bound that rounds to 0 has no sign, which would say that it excludes 0."""
    shown = Points(difference["value"], difference["interval"], signed=True)
    return f"{shown.figure} points ({shown.bounds})".replace("+0.0", "0.0")


def is_clear(difference: Estimated) -> bool:
    low, high = difference["interval"]
    return low > 0 or high < 0


def compares(difference: Estimated) -> str:
    if is_clear(difference):
        return "beats" if difference["value"] > 0 else "trails"
    if not round(difference["value"], 3):
        return "ties with"
    return f"is not clearly {'better' if difference['value'] > 0 else 'worse'} than"


def score(entry: Json | None, measure: str) -> Points | None:
    """Return one measure and its interval from a system's `dev` or `test`, if it has them."""
    return Points(entry[measure], entry["intervals"][measure]) if entry and measure in entry else None


def _plain(cell: Cell) -> object:
    if isinstance(cell, PValue):
        return cell.value
    return _number(cell.value) if isinstance(cell, Points) else cell


def _number(fraction: float) -> float:
    return round(100 * fraction, 4)
