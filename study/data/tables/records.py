"""JSON and Parquet, which name their columns themselves. The names come first, as row 0."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from study.core.errors import UserError
from study.data.exports.hugging_face import class_names, with_names
from study.data.exports.shape import Record
from study.data.exports.tools import as_row, read_post, survey
from study.data.limits import LARGEST_TABLE, MEGABYTE
from study.data.settings import Columns, Layout
from study.data.tables.cells import Row, as_text
from study.data.tables.decoding import open_text
from study.data.tables.documents import records_in
from study.data.tables.nesting import flatten, objects_to_open

FENCE = re.compile(r"^```.*", re.MULTILINE)  # around what was pasted from Markdown
BATCH = 1024  # rows
HEAD = 200  # rows that show which objects to open
BUFFER = 2**20  # bytes; without one, a whole row group is read at once


def json_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with open_text(path, layout.encoding, notes) as file:
        document = None if _is_json_lines(file) else _read_document(file, path, layout, notes)

        def records() -> Iterator[tuple[int, Record]]:
            return enumerate(document, 1) if document else _objects(file, path)

        yield from _record_rows(records, path.name, layout, notes)


def _record_rows(
    records: Callable[[], Iterator[tuple[int, Record]]], file: str, layout: Layout, notes: list[str]
) -> Iterator[Row]:
    """Yield the keys and then the rows. The records are gone through several times, but never held."""
    head = [record for _, record in islice(records(), HEAD)]
    is_export = any(map(read_post, head))
    posts = (post for _, record in records() if (post := read_post(record)))
    questions = survey(posts, file, notes) if is_export else []

    def as_flat(record: Record) -> Record:
        post = read_post(record) if is_export else None
        return as_row(post, questions) if post else record

    opened = objects_to_open(list(map(as_flat, head)), layout)

    def cells(record: Record) -> Record:
        return flatten(as_flat(record), opened) if opened else as_flat(record)

    keys: Record = {}
    for _, record in records():
        keys |= cells(record)
    if keys:
        yield 0, [_fix_surrogates(key) for key in keys]
        for number, record in records():
            yield number, [_fix_surrogates(as_text(cell)) for cell in map(cells(record).get, keys)]


def parquet_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    try:
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=BUFFER, pre_buffer=False) as file:
            columns, mapped = file.schema_arrow.names, isinstance(layout, Columns) and layout.label_map
            classes = class_names(file.schema_arrow.metadata, mapped or ())

            def rows() -> Iterator[tuple[object, ...]]:
                for batch in file.iter_batches(BATCH, use_threads=False):
                    cells = zip(columns, (each.to_pylist() for each in batch.columns), strict=True)
                    named = (with_names(each, classes[n]) if n in classes else each for n, each in cells)
                    yield from zip(*named, strict=True)

            def records() -> Iterator[tuple[int, Record]]:
                return enumerate((dict(zip(columns, row, strict=True)) for row in rows()), 1)

            if any(read_post(record) for _, record in islice(records(), 1)):
                yield from _record_rows(records, path.name, layout, notes)
            else:
                yield 0, columns
                yield from enumerate((list(map(as_text, row)) for row in rows()), 1)
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} is not a whole Parquet file: {error!s:.200}\nExport it again."
        ) from None


def _is_json_lines(file: TextIO) -> bool:
    """Return whether the file is JSON Lines, which is streamed, and not one document."""
    first = [line.strip() for _, line in islice(_lines(file), 2)]
    return not first or (len(first) == 2 and first[0].startswith("{") and first[0].endswith(("}", "},")))


def _objects(file: TextIO, path: Path) -> Iterator[tuple[int, Record]]:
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


def _read_document(file: TextIO, path: Path, layout: Layout, notes: list[str]) -> list[Record]:
    if path.stat().st_size > LARGEST_TABLE:
        raise UserError(
            f"{path.name} is past the limit of {LARGEST_TABLE // MEGABYTE} MB for one JSON document. "
            "Save it as JSON Lines, with one object on each line."
        )
    keys: list[str] = []  # of the object that closed last, which in the end is the outermost

    def as_object(pairs: list[tuple[str, object]]) -> Record:
        keys[:] = [key for key, _ in pairs]
        return dict(pairs)

    file.seek(0)
    try:
        document = json.loads(FENCE.sub("", file.read()), strict=False, object_pairs_hook=as_object)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path.name} is not whole JSON: {error}.\n"
            'Save one array of objects, or one object on each line: {"text": "...", "label": "..."}'
        ) from None
    if isinstance(document, dict) and len(document) < len(keys):
        repeated = Counter(keys).most_common(1)[0][0]
        raise UserError(f'{path.name} repeats the key "{repeated:.60}". Give each row a key of its own.')
    if not document or not (records := records_in(document, path.name, layout, notes)):
        raise UserError(f"{path.name} has no rows. Export it again.")
    return records


def _fix_surrogates(text: str) -> str:
    """Replace lone surrogates, which a post cut in the middle of an emoji has, and which can't be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
