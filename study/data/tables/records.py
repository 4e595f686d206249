"""JSON Lines and Parquet, which name their columns themselves. The names come first, as row 0."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from study.core.errors import UserError
from study.data.settings import Layout
from study.data.tables.cells import Row, as_text
from study.data.tables.decoding import open_text

BATCH = 1024  # rows
BUFFER = 2**20  # bytes; without one, a whole row group is read at once


def json_rows(path: Path, layout: Layout, notes: list[str]) -> Iterator[Row]:
    with open_text(path, layout.encoding, notes) as file:
        keys = list({key: None for _, record in _objects(file, path) for key in record})
        if keys:
            yield 0, [_whole(key) for key in keys]
            for number, record in _objects(file, path):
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


def _objects(file: TextIO, path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    file.seek(0)
    for number, line in enumerate(file, 1):
        if not line.strip() or line.startswith("```"):
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            fault = "opens a JSON array" if line.lstrip().startswith("[") else "is not one whole JSON object"
            raise UserError(
                f"{path.name}, line {number} {fault}: {line.strip():.60}\n"
                'JSON Lines has one object on each line and nothing else: {"text": "...", "label": "..."}'
            )
        yield number, record


def _whole(text: str) -> str:
    """A post cut in the middle of an emoji leaves half a surrogate pair, which can't be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
