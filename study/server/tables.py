"""Reading a request's table, once, so that the posts that are checked are the posts that the model gets."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from email.message import Message
from typing import Any, NamedTuple

from study.core.errors import UserError
from study.server.errors import ContentTypeError
from study.server.limits import Limits
from study.text import pairs

JSON, CSV, PARQUET = "application/json", "text/csv", "application/vnd.apache.parquet"
FORMS = ("dataframe_records", "dataframe_split", "inputs", "instances")
PARQUET_ROWS = 8  # unpacked at once
ONE_COLUMN = "\x1f"  # a separator that no text holds
ID = "id"  # the column that is echoed
LONGEST_NUMBER = 100  # digits of an id that is echoed as a number

Cells = Iterable[Sequence[Any]]  # for each row, those of the model's columns, and then its id or None
Id = str | int | None


class Table(NamedTuple):
    posts: list[str]
    ids: list[Id]
    do_not_store: bool


class _Integer(str):
    """A whole number in JSON, as it was spelled."""


@dataclass(frozen=True)
class TableReader:
    columns: Sequence[str]  # that the model reads. Any other but the id is passed over
    limits: Limits

    def read(self, body: bytes, content_type: str) -> Table:
        header = Message()
        header["Content-Type"] = content_type
        kind = header.get_content_type()
        if kind not in (JSON, CSV, PARQUET) or header.get_content_charset("utf-8") != "utf-8":
            raise ContentTypeError(f"Send UTF-8, with the Content-Type {JSON}, {CSV} or {PARQUET}.")
        try:
            request = _parsed(body) if kind == JSON else {}
            rows = (
                self._json(request) if kind == JSON else (self._csv if kind == CSV else self._parquet)(body)
            )
            table = Table([], [], request.get("doNotStore") not in (None, False))
            for number, (*cells, given) in enumerate(rows, 1):
                self.limits.require("rows", number)
                texts = (self.limits.text(cell, f"The post in row {number}") for cell in cells)
                table.posts.append(pairs.joined(*texts))
                table.ids.append(_id(given))
        except UnicodeDecodeError:
            raise UserError("The request is not valid UTF-8. Encode its text as UTF-8.") from None
        return table

    def _places(self, names: list[Any], what: str = "The request") -> list[int]:
        for column in self.columns:
            if column not in names:
                others = ", ".join(repr(name)[:40] for name in names[:20] if isinstance(name, str))
                raise UserError(f'{what} has no column "{column}". Its columns are: {others or "none"}.')
            if names.count(column) > 1:
                raise UserError(f'{what} has more than one column "{column}". Send only one.')
        return [names.index(column) for column in self.columns]

    def _table(self, names: list[Any], rows: Iterable[Any], fix: str = "") -> Cells:
        places, id_place = self._places(names), names.index(ID) if ID in names else None
        for number, row in enumerate(rows, 1):
            cells = _listed(row)
            if len(cells) != len(names):
                raise UserError(
                    f"Row {number} needs a cell for each of {len(names)} columns, but has {len(cells)}.{fix}"
                )
            yield [*(cells[at] for at in places), None if id_place is None else cells[id_place]]

    def _json(self, request: dict[str, Any]) -> Cells:
        forms = [form for form in FORMS if form in request]
        if len(forms) != 1:
            example = json.dumps({FORMS[0]: [dict.fromkeys(self.columns, "Thanks.")]})
            raise UserError(f"Send an object with exactly one of the keys {', '.join(FORMS)}: {example}")
        table = request[forms[0]]
        if forms == ["dataframe_split"]:
            if not isinstance(table, dict) or not isinstance(table.get("data"), list):
                raise UserError('dataframe_split must be an object with the lists "columns" and "data".')
            return self._table(_listed(table.get("columns", list(self.columns))), table["data"])
        return self._by_column(table) if isinstance(table, dict) else self._by_row(_listed(table))

    def _by_column(self, table: dict[str, Any]) -> Cells:
        self._places(list(table))
        columns = [_listed(table[column]) for column in self.columns]
        if len(set(map(len, columns))) > 1:
            raise UserError("The request's columns differ in length. Give each a cell for every row.")
        ids = _listed(table.get(ID))
        return zip(*columns, ids if len(ids) == len(columns[0]) else [None] * len(columns[0]), strict=True)

    def _by_row(self, rows: list[Any]) -> Cells:
        for number, row in enumerate(rows, 1):
            if isinstance(row, dict):
                self._places(list(row), f"Row {number}")
                yield [*(row[column] for column in self.columns), row.get(ID)]
            elif len(cells := _listed(row)) == len(self.columns):
                yield [*cells, None]
            else:
                raise UserError(f"Row {number} must be an object with {' and '.join(self.columns)}.")

    def _csv(self, body: bytes) -> Cells:
        csv.field_size_limit(max(csv.field_size_limit(), self.limits.bytes))
        lines = io.StringIO(body.decode("utf-8-sig").strip("\r\n"), newline="")
        try:
            names = next(csv.reader(lines, strict=True), [])
            rows = _lone_cells(lines) if len(names) == 1 else filter(None, csv.reader(lines, strict=True))
            yield from self._table(names, rows, " Wrap a post that holds a comma or a line break in quotes.")
        except csv.Error as error:
            raise UserError(
                "The request is not valid CSV. Wrap a post that holds a quote in quotes, "
                f'and double those inside it ("She said ""no"""). The reader said: {error!r}.'
            ) from None

    def _parquet(self, body: bytes) -> Cells:
        """Read a Parquet body. It is compressed, so the limit on bytes also holds for what it unpacks to."""
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile

        try:
            file, unpacked, what = ParquetFile(io.BytesIO(body)), 0, "Unpacked, the request"
            self._places(file.schema_arrow.names)
            if any(file.schema_arrow.field(column).type.num_fields for column in self.columns):
                raise UserError("The request's posts are lists or objects. Send each post as one string.")
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            self.limits.require("bytes", sum(group.total_byte_size for group in groups), what)
            has_ids = [field.type.num_fields for field in file.schema_arrow if field.name == ID] == [0]
            for batch in file.iter_batches(PARQUET_ROWS, columns=[*self.columns, *[ID] * has_ids]):
                self.limits.require("bytes", unpacked := unpacked + batch.nbytes, what)
                yield from self._by_column(batch.to_pydict())
        except (ArrowException, OSError) as error:
            raise UserError(f"The request is not valid Parquet: {error}") from None


def _parsed(body: bytes) -> dict[str, Any]:
    try:  # a number stays as it was spelled
        request = json.loads(body, parse_int=_Integer, parse_float=str)
    except RecursionError:
        raise UserError("The request is nested too deeply. Send each post as one string.") from None
    except json.JSONDecodeError as error:
        raise UserError(f"The request is not valid JSON: {error}.") from None
    return request if isinstance(request, dict) else {}


def _id(cell: object) -> Id:
    """Return an id as a string or a whole number, or None if it is blank, a list or an object."""
    if isinstance(cell, _Integer) and len(cell) <= LONGEST_NUMBER:
        return int(cell)
    if cell is None or cell != cell or isinstance(cell, list | dict):
        return None
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell if isinstance(cell, int) else str(cell)


def _lone_cells(lines: Iterable[str]) -> Iterator[list[str]]:
    """Read a CSV of one column, where a comma is part of the post and a blank line is ambiguous."""
    for number, row in enumerate(csv.reader(lines, delimiter=ONE_COLUMN, strict=True), 1):
        if not row:
            raise UserError(f'Row {number} is a blank line. Remove it, or write an empty post as "".')
        yield [ONE_COLUMN.join(row)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
