"""JSON and Parquet, which name their columns themselves. The names come first, as row 0."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from study.core.errors import UserError
from study.data.limits import LARGEST_TABLE, MEGABYTE
from study.data.names import TEXT_NAMES, fold
from study.data.settings import Layout
from study.data.tables.cells import Row, as_text
from study.data.tables.decoding import open_text

FENCE = re.compile(r"^```.*", re.MULTILINE)  # around what was pasted from Markdown
BATCH = 1024  # rows
BUFFER = 2**20  # bytes; without one, a whole row group is read at once

Record = tuple[int, dict[str, object]]


def json_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with open_text(path, layout.encoding, notes) as file:
        document = None if _has_lines(file) else _document(file, path)
        keys = list({key: None for _, record in document or _objects(file, path) for key in record})
        if keys:
            yield 0, [_whole(key) for key in keys]
            for number, record in document or _objects(file, path):
                yield number, [_whole(as_text(record.get(key))) for key in keys]


def parquet_rows(path: Path) -> Iterator[Row]:
    try:
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=BUFFER, pre_buffer=False) as file:
            yield 0, file.schema_arrow.names
            batches = (batch.columns for batch in file.iter_batches(BATCH, use_threads=False))
            rows = (
                row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch), strict=True)
            )
            for number, row in enumerate(rows, 1):
                yield number, [as_text(value) for value in row]
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} is not a whole Parquet file: {error!s:.200}\nExport it again."
        ) from None


def _has_lines(file: TextIO) -> bool:
    """Whether it is JSON Lines, which is streamed, and not one document."""
    first = [line.strip() for _, line in islice(_lines(file), 2)]
    return not first or (len(first) == 2 and first[0].startswith("{") and first[0].endswith(("}", "},")))


def _objects(file: TextIO, path: Path) -> Iterator[Record]:
    for number, line in _lines(file):
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(
                f"{path.name}, line {number} is not one whole JSON object: {line.strip():.60}\n"
                'JSON Lines has one object on each line and nothing else: {"text": "...", "label": "..."}'
            )
        yield number, record


def _lines(file: TextIO) -> Iterator[tuple[int, str]]:
    file.seek(0)
    return ((number, line) for number, line in enumerate(file, 1) if line.strip() and not FENCE.match(line))


def _document(file: TextIO, path: Path) -> list[Record]:
    """An array of objects or of posts, which may be wrapped in an object. Its items are the rows."""
    if path.stat().st_size > LARGEST_TABLE:
        raise UserError(
            f"{path.name} is past the limit of {LARGEST_TABLE // MEGABYTE} MB for one JSON document. "
            "Save it as JSON Lines, with one object on each line."
        )
    file.seek(0)
    try:
        items = json.loads(FENCE.sub("", file.read()), strict=False)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path.name} is not whole JSON: {error}.\n"
            'Save one array of objects, or one object on each line: {"text": "...", "label": "..."}'
        ) from None
    if not isinstance(items, list):
        items = _unwrapped(items)
    if not items:
        raise UserError(f"{path.name} has no rows. Export it again.")
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict | str):
            raise UserError(
                f"{path.name}, item {number} is neither an object nor a post: {as_text(item):.60}\n"
                'Give each row as an object: {"text": "...", "label": "..."}'
            )
    return [(n, item if isinstance(item, dict) else {"text": item}) for n, item in enumerate(items, 1)]


def _unwrapped(document: object) -> list[object]:
    """The rows of {"data": [...]}. An object with a post of its own is one row."""
    if not isinstance(document, dict) or any(
        fold(key) in TEXT_NAMES and isinstance(value, str) for key, value in document.items()
    ):
        return [document]
    tables = [
        rows for rows in document.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)
    ]
    return tables[0] if len(tables) == 1 else [document]


def _whole(text: str) -> str:
    """A post cut in the middle of an emoji leaves half a surrogate pair, which can't be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
