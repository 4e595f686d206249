"""The one reader of tables: CSV, TSV, JSON, Parquet, xlsx and lines of text, and archives and folders.

Every cell is text, and a missing one is "". The index holds each row's number in the file, for messages.
`attrs["notes"]` lists whatever the reader decided or left out that the user should be told.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import tidy
from study.data.limits import LARGEST_TABLE, LONGEST_CELL, MEGABYTE
from study.data.names import split_in
from study.data.settings import Layout
from study.data.tables.archives import is_archive, unpack_archive
from study.data.tables.cells import Row
from study.data.tables.decoding import open_text
from study.data.tables.delimited import delimited_rows, head_of
from study.data.tables.folders import folder_rows
from study.data.tables.garbling import check_encoding
from study.data.tables.grid import table_rows
from study.data.tables.joining import join_splits, rows_of
from study.data.tables.lines import fasttext_rows, is_fasttext, is_plain, plain_rows
from study.data.tables.records import json_rows, parquet_rows
from study.data.tables.spreadsheet import unescape_rows
from study.data.tables.workbook import visible_sheets, workbook_rows

AS_FOUND = Layout()
TAR = slice(257, 263)  # where such a file says what it is
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
ARFF = re.compile(r"(\s*+%.*+)*+\s*@relation\s.*+(\s*+%.*+)*+\s*@attribute\s", re.IGNORECASE)
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as a plain xlsx or as CSV",
    **dict.fromkeys(
        [b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"],
        "compressed, but not as gzip or zip. Unpack it first",
    ),
    b"%PDF": "a PDF. Export the table as xlsx or CSV",
}


def read_table(path: Path, layout: Layout = AS_FOUND) -> pd.DataFrame:
    too_large = UserError(
        f"{path.name} is past the limit of {LARGEST_TABLE // MEGABYTE} MB for a table that is read whole. "
        "Use a sample of its rows, or only the columns that you need."
    )
    if path.is_file() and path.stat().st_size > LARGEST_TABLE:
        raise too_large
    chunks, size = [], 0
    for chunk in read_chunks(path, layout):
        chunks.append(chunk)
        size += chunk.memory_usage().sum()  # a small Parquet file can unpack to any size
        if size > LARGEST_TABLE:
            raise too_large
    table = pd.concat(chunks).fillna("")
    table.attrs = chunks[-1].attrs
    return table


def read_chunks(path: Path, layout: Layout = AS_FOUND, rows: int = 10_000) -> Iterator[pd.DataFrame]:
    """Yield the table in order, at most `rows` rows at a time. One without rows gives one empty chunk.

    A column without a name may first appear in a later chunk. The last has them all, and all the notes.
    """
    notes: list[str] = []
    try:
        found = _rows(path, layout, notes)
        if (header := next(found, None)) is None:
            raise UserError(f"{path.name} is empty. Export it again.")
        names = header[1]
        chunk: dict[int, list[str]] = {}
        size = 0
        for number, cells in found:
            if len(chunk) >= rows or size > LONGEST_CELL:
                yield _to_frame(chunk, names, notes)
                chunk, size = {}, 0
            names += [""] * (len(cells) - len(names))
            chunk[number] = cells
            size += sum(map(len, cells))
        yield _to_frame(chunk, names, notes)
    except OSError as error:
        raise UserError(f"{path} can't be read: {error.strerror or error}. Check the path.") from None


def _rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    """Return the header and then the rows. Content outranks the suffix, which exports often get wrong."""
    if path.is_dir():
        return folder_rows(path, layout, notes, read_table)
    if is_archive(path):
        return _packed_rows(path, layout, notes)
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a file. Name the file that holds the table.")
    with path.open("rb") as file:
        start = file.read(TAR.stop)
    if start[TAR] in (b"ustar\0", b"ustar ") and b"\0" in start:
        raise UserError(f"{path.name} is a tar archive. Unpack it, and name its file or folder.")
    for signature, advice in OTHER_FORMATS.items():
        if start.startswith(signature):
            raise UserError(f"{path.name} is {advice}.")
    if start.startswith(b"PAR1"):
        return parquet_rows(path, layout, notes)
    if start.startswith(b"PK\x03\x04"):
        return _sheet_rows(path, layout, notes)
    return _text_rows(path, layout, notes)


def _sheet_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    """Return the rows of one sheet, or of all those that are named after splits."""
    titles = visible_sheets(path) if layout.sheet is None else []
    splits = {title: split for title in titles if (split := split_in(title))}
    if len(set(splits.values())) < 2:
        rows = workbook_rows(path, layout, notes)
        return unescape_rows(table_rows(rows, path.name, layout.header, True, notes))

    def read(title: str) -> pd.DataFrame:
        table = read_table(path, layout.model_copy(update={"sheet": title}))
        notes.extend(table.attrs.pop("notes"))
        return table

    return rows_of(join_splits(path.name, splits, titles, read, notes))


def _packed_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with unpack_archive(path) as content:
        yield from _rows(content, layout, notes)


def _text_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with open_text(path, layout.encoding, []) as file:
        head, encoding = head_of(file), file.encoding
    rows = _parsed_rows(path, head, layout, notes)
    return (
        rows if layout.encoding or encoding.startswith("utf") else check_encoding(rows, encoding, path.name)
    )


def _parsed_rows(path: Path, head: list[str], layout: Layout, notes: list[str]) -> Iterator[Row]:
    if path.suffix.lower() in JSON_SUFFIXES or JSON_START.match("".join(head[:3])):
        return json_rows(path, layout, notes)
    if ARFF.match("".join(head)):
        raise UserError(f"{path.name} is in Weka's ARFF format. Save it as CSV, as Weka's Explorer can.")
    if head and not layout.separator and not layout.header:
        if is_fasttext(head, layout):
            return fasttext_rows(path, layout, notes)
        if is_plain(path, head, layout):
            return plain_rows(path, layout, notes)
    rows = delimited_rows(path, layout, notes)
    return unescape_rows(table_rows(rows, path.name, layout.header, False, notes))


def _unique_names(header: list[str]) -> list[str]:
    names = [tidy(name) or f"column {position}" for position, name in enumerate(header, 1)]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} (column {n})" for n, name in enumerate(names, 1)]


def _to_frame(chunk: dict[int, list[str]], names: list[str], notes: list[str]) -> pd.DataFrame:
    rows = [cells + [""] * (len(names) - len(cells)) for cells in chunk.values()]
    frame = pd.DataFrame(rows, pd.Index(list(chunk), dtype="int64"), _unique_names(names), dtype=str)
    frame.attrs["notes"] = list(notes)
    return frame
