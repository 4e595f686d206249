"""What one request to the server may hold. It is checked before any table is built from it."""

import csv
import io
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from study.core.errors import UserError

Row = dict[Any, Any]
PARQUET_ROWS = 8  # unpacked at once


@dataclass(frozen=True)
class Limits:
    bytes: int = 5_000_000  # of a request
    rows: int = 10_000
    columns: int = 200
    characters: int = 50_000  # of a post

    @classmethod
    def stated(cls) -> Self:
        """By STUDY_MAX_BYTES and so on."""
        found = {each.name: os.environ.get(_variable(each.name), str(each.default)) for each in fields(cls)}
        for name, value in found.items():
            if not value.isdecimal() or not int(value):
                raise UserError(f'{_variable(name)} must be a whole number above 0, but is "{value}".')
        return cls(**{name: int(value) for name, value in found.items()})

    def require(self, name: str, size: int, what: str = "The request") -> None:
        if size > (most := getattr(self, name)):
            raise UserError(
                f"{what} has more than {most:,} {name}, which is the limit. "
                f"Send less at once, or start the server with a higher {_variable(name)}."
            )

    def check(self, body: Any, content_type: str, text_columns: Sequence[str]) -> None:
        """A request that can't be read passes, since the server says what is wrong with it."""
        columns: set[Any] = set()
        for number, row in enumerate(self._rows(body, content_type.partition(";")[0].strip()), 1):
            columns.update(row)
            self.require("rows", number)
            self.require("columns", len(columns))
            for name, cell in row.items():
                if name in text_columns or isinstance(name, int):  # a column without a name may be the text
                    self._check_post(cell, f"The post in row {number}")

    def as_records(self, body: Any, content_type: str, text_columns: Sequence[str]) -> Any:
        """MLflow pads the posts of `inputs` and `instances` to the longest, which can take gigabytes."""
        try:
            request = json.loads(body) if content_type.startswith("application/json") else None
        except ValueError:
            return body
        if not isinstance(request, dict) or set(request) - {"params"} not in ({"inputs"}, {"instances"}):
            return body
        places = list(range(len(text_columns)))
        rows = [
            dict(zip(text_columns, row.values(), strict=True)) if list(row) == places else row
            for row in self._json_rows(request)
        ]
        return json.dumps({"dataframe_records": rows}).encode() if rows else body

    def _check_post(self, cell: object, what: str) -> None:
        if isinstance(cell, list | dict):
            kind = "a list" if isinstance(cell, list) else "an object"
            raise UserError(f"{what} is {kind}. Send each post as one string.")
        if isinstance(cell, str):
            self.require("characters", len(cell), what)
            try:
                cell.encode()
            except UnicodeEncodeError:
                raise UserError(f"{what} holds half of a surrogate pair. Send valid Unicode.") from None

    def _rows(self, body: Any, content_type: str) -> Iterator[Row]:
        try:
            if content_type == "application/json":
                yield from self._json_rows(json.loads(body))
            elif content_type == "text/csv":
                yield from self._csv_rows(body.decode())
            elif "parquet" in content_type:
                yield from self._parquet_rows(body)
        except RecursionError:
            raise UserError("The request is nested too deeply. Send each post as one string.") from None
        except (ValueError, OSError, csv.Error):
            return

    def _json_rows(self, request: Any) -> Iterator[Row]:
        for form, table in request.items() if isinstance(request, dict) else ():
            if form == "dataframe_split" and isinstance(table, dict):
                names = [
                    name if isinstance(name, str) else at
                    for at, name in enumerate(_listed(table.get("columns")))
                ]
                self.require("rows", len(_listed(table.get("index"))))
                yield from (self._named(names, _listed(row)) for row in _listed(table.get("data")))
            elif form in ("dataframe_records", "instances", "inputs") and isinstance(table, dict):
                self.require("columns", len(table))
                if len({len(_listed(column)) for column in table.values()}) > 1:
                    raise UserError("The request's columns differ in length. Give each a cell for every row.")
                rows = zip(*map(_listed, table.values()), strict=True)
                yield from (dict(zip(table, row, strict=True)) for row in rows)
            elif form in ("dataframe_records", "instances", "inputs"):
                yield from (
                    row if isinstance(row, dict) else self._named([], _listed(row)) for row in _listed(table)
                )

    def _named(self, names: Sequence[Any], cells: Sequence[Any]) -> Row:
        self.require("columns", max(len(names), len(cells)))
        return dict(zip([*names, *range(len(names), len(cells))], cells, strict=False))

    def _csv_rows(self, text: str) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), self.bytes))
        rows = filter(None, csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
        self.require("columns", len(names := next(rows, [])))
        yield from (self._named(names, row) for row in rows)

    def _parquet_rows(self, body: Any) -> Iterator[Row]:
        """It is compressed, so the limit on bytes also holds for what it unpacks to."""
        from pyarrow.parquet import ParquetFile

        file, unpacked = ParquetFile(io.BytesIO(body)), 0
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        self.require("rows", file.metadata.num_rows)
        self.require("columns", file.metadata.num_columns)
        self.require("bytes", sum(group.total_byte_size for group in groups), "Unpacked, the request")
        for batch in file.iter_batches(PARQUET_ROWS):
            self.require("bytes", unpacked := unpacked + batch.nbytes, "Unpacked, the request")
            yield from batch.to_pylist()


def _variable(name: str) -> str:
    return f"STUDY_MAX_{name.upper()}"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
