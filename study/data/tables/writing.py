"""Writing a table chunk by chunk, whole or not at all, in the format that its suffix names."""

import csv
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.tables.spreadsheet import escape_formula

Chunks = Iterator[pd.DataFrame]
PREDICTED = "predicted_"  # before the answer's columns, where the user's table has one of their names
SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767  # Excel's limits
# What a workbook spells as _xHHHH_: the characters that XML lacks, and an underscore that starts such a code.
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def append_columns(table: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Append the answers' columns to the user's, which keep their names."""
    while set(map(casefold, answers)) & set(map(casefold, table)):
        answers = answers.add_prefix(PREDICTED)
    return pd.concat([table.reset_index(drop=True), answers.reset_index(drop=True)], axis=1)


def check_target(path: Path, sources: Iterable[Path] = (), suffixes: Collection[str] = ()) -> None:
    if path.resolve() in (source.resolve() for source in sources):
        raise UserError(f"-o names {path} itself, which would lose its formatting. Name a new file.")
    if path.suffix.lower() not in (known := suffixes or WRITERS) or path.is_dir():
        raise UserError(f"Can't tell what to write to {path}. Name a file that ends in {', '.join(known)}.")


def write_table(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Write the chunks to a file atomically. There must be at least one, and all have the same columns."""
    check_target(path)
    with writing(path) as draft:
        WRITERS[path.suffix.lower()](draft, iter(chunks))


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield the path of a draft, which replaces the file once it is whole."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            yield (draft := Path(scratch, path.name))
            draft.replace(path)
    except OSError as error:
        raise UserError(f"{path} can't be written: {error.strerror}. Nothing was changed.") from None


def _rows(chunks: Chunks) -> Iterator[list[object]]:
    first = next(chunks)
    yield list(first.columns)
    for chunk in chain([first], chunks):
        yield from chunk.astype(object).to_numpy().tolist()


def _write_delimited(separator: str, path: Path, chunks: Chunks) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel garbles UTF-8
        rows = (
            [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in _rows(chunks)
        )
        csv.writer(file, delimiter=separator).writerows(rows)


def _write_json_lines(path: Path, chunks: Chunks) -> None:
    rows = _rows(chunks)
    header = next(rows)
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            file.write(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n")


def _write_parquet(path: Path, chunks: Chunks) -> None:
    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_workbook(path: Path, chunks: Chunks) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def text_cell(text: str) -> WriteOnlyCell:
        kept = escape_formula(text) if text.startswith("'") else text  # or reading would strip the apostrophe
        escaped = NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", kept)
        if len(escaped) > CELL_CHARACTERS:
            raise UserError(
                f"Row {number} has a cell past Excel's {CELL_CHARACTERS:,} characters. Write a .csv."
            )
        cell = WriteOnlyCell(sheet, escaped)
        cell.data_type = "s"  # or a leading = would make it a formula
        return cell

    try:
        for number, row in enumerate(_rows(chunks), 1):
            if number > SHEET_ROWS:
                raise UserError(f"A sheet holds at most {SHEET_ROWS:,} rows. Write a .csv or .parquet.")
            sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    finally:
        book.save(path)  # which also removes openpyxl's own temporary file


WRITERS: dict[str, Callable[[Path, Chunks], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
