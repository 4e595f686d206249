"""Excel workbooks."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.limits import LARGEST_WORKBOOK, MEGABYTE
from study.data.names import TEXT_NAMES, join_names
from study.data.settings import Layout
from study.data.tables.cells import Row, as_text, is_empty
from study.data.tables.header import SURE_NAMES

HEAD = 20  # rows
DAMAGE = (BadZipFile, zlib.error, KeyError, IndexError, OSError, SyntaxError, TypeError, ValueError)
MERGED = re.compile(rb"""<(?:\w+:)?mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def workbook_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with _checked_file(path) as file, closing(_open_workbook(file)) as book:
        sheets, wanted = book.worksheets, layout.sheet
        sheet = _best_sheet(sheets, path) if wanted is None else _sheet_named(sheets, wanted, path)
        if wanted is None and len(sheets) > 1:
            notes.append(f'{path.name}: the sheet "{sheet.title}" was read. `sheet` names another.')
        yield from _unmerged(_rows(sheet), _merged_cells(sheet), layout.header is not False)


def visible_sheets(path: Path) -> list[str]:
    """Return the titles of the visible sheets, without reading any cell."""
    with _checked_file(path) as file:
        (reader := ExcelReader(file, read_only=True, keep_links=False)).read_manifest()
        reader.read_workbook()
        return [sheet.name for sheet in reader.parser.sheets if sheet.state == "visible"]


@contextmanager
def _checked_file(path: Path) -> Iterator[BinaryIO]:
    """Open a workbook's file if it is within the limit, and explain any damage that reading it meets."""
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and rules that it won't keep
    try:
        with path.open("rb") as file:
            unpacked = sum(part.file_size for part in ZipFile(file).infolist())
            if unpacked > LARGEST_WORKBOOK:
                raise UserError(
                    f"{path.name} unpacks to {unpacked // MEGABYTE:,} MB, past the limit of "
                    f"{LARGEST_WORKBOOK // MEGABYTE} MB for a workbook. Save the sheet as CSV."
                )
            yield file
    except DAMAGE as error:
        raise UserError(
            f"{path.name} is not a whole xlsx workbook ({error!s:.100}). Save it again as xlsx or CSV."
        ) from None


class _Reader(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        """Keep the code that tells a typed _x000A_ from a line break, which openpyxl would drop."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as file:
                for _, node in iterparse(file):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()


def _open_workbook(file: BinaryIO) -> Any:
    (reader := _Reader(file, read_only=True, data_only=True, keep_links=False)).read()
    return reader.wb


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut the table short
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [as_text(unescape(value) if isinstance(value, str) else value) for value in values]
        if not is_empty(cells):
            while not cells[-1].strip():
                cells.pop()
            yield number, cells


def _merged_cells(sheet: Any) -> dict[int, dict[int, int]]:
    """Return the last row of each merged cell, by its first row and its place in that row.

    A streamed sheet doesn't tell them, as they are listed after all of its rows.
    """
    found: dict[int, dict[int, int]] = {}
    with sheet._get_source() as source:
        block = b""
        while more := source.read(MEGABYTE):
            for cells in MERGED.findall(block := block[-100:] + more):
                left, top, _, bottom = range_boundaries(cells.decode())
                found.setdefault(top, {})[left - 1] = bottom
    return found


def _unmerged(rows: Iterator[Row], merged: dict[int, dict[int, int]], has_header: bool) -> Iterator[Row]:
    """Give the value of a merged cell to each row that it spans, unless it is a title or a column's name."""
    spans: dict[int, tuple[int, str]] = {}
    for position, (number, cells) in enumerate(rows):
        for place, (bottom, value) in spans.items():
            if number <= bottom:
                cells += [""] * (place + 1 - len(cells))
                cells[place] = value
        for place, bottom in merged.get(number, {}).items() if position or not has_header else ():
            if place < len(cells) and casefold(cells[place]) not in SURE_NAMES:
                spans[place] = bottom, cells[place]
        yield number, cells


def _sheet_named(sheets: list[Any], wanted: str | int, path: Path) -> Any:
    for position, sheet in enumerate(sheets, 1):
        if wanted == position or casefold(sheet.title) == casefold(str(wanted)):
            return sheet
    raise UserError(
        f'{path.name} has no sheet "{wanted}". Its sheets are: '
        f"{join_names(sheet.title for sheet in sheets)}.\n"
        f"Name the right one with `sheet: {sheets[0].title}`."
    )


def _best_sheet(sheets: list[Any], path: Path) -> Any:
    """Return the one visible sheet that looks most like a table of posts."""
    ranks = [_rank(sheet) for sheet in sheets]
    best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1 and any(max(ranks)):
        raise UserError(
            f"{path.name} has several sheets that could hold the posts: "
            f"{join_names(sheet.title for sheet in best)}.\nName the right one with `sheet: {best[0].title}`."
        )
    return best[0]


def _rank(sheet: Any) -> tuple[bool, ...]:
    head = [cells for _, cells in islice(_rows(sheet), HEAD)]
    return (
        bool(head) and sheet.sheet_state == "visible",
        any(casefold(cell) in TEXT_NAMES for cells in head for cell in cells),
        sum(len(cells) > 1 for cells in head) > 1,
    )
