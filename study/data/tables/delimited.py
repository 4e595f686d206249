"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.limits import LONGEST_CELL
from study.data.names import FAMILIAR_NAMES, TEXT_NAMES
from study.data.settings import Layout
from study.data.tables.cells import Row, is_empty
from study.data.tables.decoding import open_text
from study.data.tables.header import DEEPEST_HEADER

SEPARATORS = "\t,;|"  # on a tie the first wins: a tab is rarely part of a post
ONE_COLUMN = "\x1f"  # a separator that no text holds
HEAD = 500  # lines
EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*')
PUNCTUATION = re.compile(r'[,;|] (?!")| \|')
WRAPPED = re.compile(r'"(?:[^"]|"")*+"')


def delimited_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_CELL)
    with open_text(path, layout.encoding, notes) as file:
        if not (head := head_of(file)):
            return
        hint = EXCEL_HINT.fullmatch(head[0])
        separator = layout.separator or (hint[1] if hint else _detect_separator(head))
        width = _shape(head, separator)[1]
        quoted = layout.quoted
        if quoted is None and separator == "\t":
            file.seek(0)
            quoted = _wraps_cells(file, width)
            if quoted is False:
                notes.append(f"{path.name}: quotes were read as part of the text (`quoted: false`).")
        file.seek(0)
        reader = csv.reader(
            file,
            delimiter=separator,
            quoting=csv.QUOTE_NONE if quoted is False else csv.QUOTE_MINIMAL,
            skipinitialspace=_pads_cells(head, separator, width),
            strict=True,
        )
        if hint:
            next(reader)
        line = 0
        try:
            for number, cells in enumerate(reader, 1):
                line = reader.line_num
                if not is_empty(cells) or (width == 1 and cells == [""]):  # "" is an empty post
                    yield number, cells
        except csv.Error as error:
            raise UserError(_explain(error, f"{path.name}, line {line + 1}")) from None


def head_of(lines: Iterable[str]) -> list[str]:
    return [line for line in islice(lines, HEAD) if line.strip()]


def has_columns(head: list[str]) -> bool:
    """Return whether the lines are plainly a table's, and not posts whose commas happen to line up."""
    if casefold(head[0]) in TEXT_NAMES or EXCEL_HINT.fullmatch(head[0]):
        return True
    bare = [PUNCTUATION.sub(" ", line) for line in head]
    # Each possible header, with the number of familiar names that it needs.
    headers = [(bare[0], 1), *((line, 2) for line in head[:DEEPEST_HEADER])]
    for line, needed in headers:
        names = {casefold(cell).strip('"') for cell in re.split(f"[{SEPARATORS}]", line)}
        if len(names) > 1 and len(names & FAMILIAR_NAMES) >= needed:
            return True
    return len(head) > 1 and any(_shape(bare, separator)[0] > 0.5 for separator in SEPARATORS)


def _explain(error: csv.Error, place: str) -> str:
    if "field limit" in str(error):
        return (
            f"{place}: a cell is past the limit of {LONGEST_CELL:,} characters. Look for an unclosed quote."
        )
    return (
        f"{place}: a cell opens with a quote but does not end with one.\n"
        'Wrap the cell in quotes and double those inside it ("She said ""no"""), or state `quoted: false`.'
    )


def _detect_separator(head: list[str]) -> str:
    """Return the separator that gives the most rows the same number of cells."""
    if casefold(head[0]) in TEXT_NAMES:
        return ONE_COLUMN
    shares = {separator: _shape(head, separator)[0] for separator in SEPARATORS}
    best = max(shares, key=lambda separator: shares[separator])
    if shares[best] >= 0.9 or best in PUNCTUATION.sub(" ", head[0]) or has_columns(head):
        return best if shares[best] >= 0.5 or (shares[best] and best in head[0]) else ONE_COLUMN
    return ONE_COLUMN


def _shape(head: list[str], separator: str) -> tuple[float, int]:
    """Return the share of rows that have the commonest width above one, and that width."""
    shapes = [(0.0, 1)]
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE) if separator == "\t" else (csv.QUOTE_MINIMAL,):
        lines = (line[: LONGEST_CELL // HEAD] for line in head)
        rows = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=separator != " ")
        widths = Counter(map(len, rows))
        shapes += [(count / widths.total(), width) for width, count in widths.items() if width > 1]
    return max(shapes)


def _pads_cells(head: list[str], separator: str, width: int) -> bool:
    """Return whether the header was typed with a space after each separator."""
    first = next((line for line in head if line.count(separator) == width - 1), "")
    return width > 1 and first.count(f"{separator} ") == width - 1


def _wraps_cells(lines: Iterable[str], width: int) -> bool | None:
    """Return whether a TSV's quotes are CSV's or the posts' (both are common), or None if it has none."""
    found = needed = loose = False
    commas = True  # Excel wraps a cell that holds a comma even in a TSV
    for number, line in enumerate(lines):
        if '"' not in line:
            continue
        cells = line.removesuffix("\n").split("\t")
        if len(cells) != width:  # a wrapped cell holds a tab or a line break
            return True
        found = True
        for cell in cells:
            if WRAPPED.fullmatch(cell.lstrip(" ")):
                needed |= number == 0 or '""' in cell
                commas &= "," in cell
            else:
                loose |= '"' in cell
    return not loose and (needed or commas) if found else None
