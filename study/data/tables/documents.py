"""The rows of one JSON document: an array, or an object that is keyed by split, by id or by column."""

import re
from typing import Any

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.exports import spacy
from study.data.exports.shape import Record
from study.data.exports.tools import read_post
from study.data.names import (
    FAMILIAR_NAMES,
    TEXT_NAMES,
    join_names,
    join_quoted,
    split_in,
    split_named,
    words_in,
)
from study.data.notes import WarningNote
from study.data.settings import Layout
from study.data.tables.cells import as_text


def records_in(document: Any, file: str, layout: Layout, notes: list[str]) -> list[Record]:
    if not isinstance(document, dict):
        return _records(document if isinstance(document, list) else [document], file, layout)
    if read_post(document) or any(
        casefold(key) in TEXT_NAMES and isinstance(document[key], str) for key in document
    ):
        return [document]
    parts = {key: value for key, value in document.items() if _holds_rows(value)}
    splits = {key: split for key in parts if (split := split_in(key))}
    if layout.sheet is not None and len(parts) > 1:
        part = parts[_find_key(list(parts), layout.sheet, file)]
        return records_in(part, file, layout.model_copy(update={"sheet": None}), notes)
    if len(set(splits.values())) > 1:
        _note_keys(list(parts), splits, file, notes)
        return [
            record | {"split": splits[key]}
            for key in sorted(splits, key=lambda key: not split_named(key))
            for record in records_in(parts[key], f'{file} under "{key}"', layout, notes)
        ]
    if _is_by_column(document):
        columns = {name: dict(enumerate(v)) if isinstance(v, list) else v for name, v in document.items()}
        keys = dict.fromkeys(key for cells in columns.values() for key in cells)
        return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]
    if _is_by_id(document):
        rows = _records(list(document.values()), file, layout)
        name = "key" if any("id" in map(casefold, row) for row in rows) else "id"
        return [{name: key} | row for key, row in zip(document, rows, strict=True)]
    tables = [key for key, rows in parts.items() if isinstance(rows, dict) or isinstance(rows[0], dict)]
    if len(tables) > 1:
        raise UserError(
            f"{file} has several keys that could hold the posts: {join_names(tables)}.\n"
            f"Name the right one with `sheet: {tables[0]}`."
        )
    return records_in(parts[tables[0]], file, layout, notes) if len(tables) == 1 else [document]


def _records(items: list[Any], file: str, layout: Layout) -> list[Record]:
    items = list(map(spacy.as_record, items))
    if items and all(isinstance(item, list) for item in items):
        return _from_lists(items, file, layout)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict | str):
            raise UserError(
                f"{file}, item {number} is neither an object nor a post: {as_text(item):.60}\n"
                'Give each row as an object: {"text": "...", "label": "..."}'
            )
    return [item if isinstance(item, dict) else {"text": item} for item in items]


def _from_lists(rows: list[list[Any]], file: str, layout: Layout) -> list[Record]:
    """Turn rows such as [text, label] into records. Columns have names only if the first row is a header."""
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise UserError(
                f"{file}, item {number} has {len(row):,} values, and the first has {len(rows[0]):,}. "
                "Give every row the same columns."
            )
    names = list(map(as_text, rows[0]))
    is_familiar = len(FAMILIAR_NAMES.intersection(map(casefold, names))) > 1 or "text" in map(
        casefold, names[:1]
    )
    if layout.header or (is_familiar and layout.header is None):
        return [dict(zip(names, row, strict=True)) for row in rows[1:]]
    return [{f"column {place}": cell for place, cell in enumerate(row, 1)} for row in rows]


def _holds_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_by_column(value) or _is_by_id(value)
    return isinstance(value, list) and bool(value)


def _is_by_column(document: Record) -> bool:
    """Return whether it is a table as pandas writes one: each column as a list, or by row number."""
    columns = list(document.values())
    if not columns or not all(isinstance(cells, type(columns[0])) for cells in columns):
        return False
    has_text = any(TEXT_NAMES & {*words_in(name)} for name in document if not re.search(r"\d", name))
    if isinstance(columns[0], list):
        return has_text and len(set(map(len, columns))) == 1 and not isinstance([*columns[0], ""][0], dict)
    if not isinstance(columns[0], dict) or any(isinstance(cell, dict) for cell in columns[0].values()):
        return False
    return has_text or (all(map(str.isdecimal, columns[0])) and not all(map(str.isdecimal, document)))


def _is_by_id(document: Record) -> bool:
    """Return whether it maps ids to rows: objects with a field in common, or posts under numbered keys."""
    rows = list(document.values())
    if rows and all(isinstance(row, dict) for row in rows):
        fields = [{key for key, value in row.items() if not isinstance(value, dict)} for row in rows]
        share_a_field = any(key in fields[-1] for key in fields[0])
        return share_a_field or (len(rows) > 1 and rows[0].keys() == rows[1].keys())
    is_flat = all(
        isinstance(row, str | list) and not any(isinstance(c, dict | list) for c in row) for row in rows
    )
    return bool(rows) and is_flat and all(re.search(r"\d", key) for key in document)


def _find_key(keys: list[str], wanted: str | int, file: str) -> str:
    for position, key in enumerate(keys, 1):
        if wanted == position or casefold(key) == casefold(str(wanted)):
            return key
    raise UserError(
        f'{file} has no key "{wanted}". Its keys are: {join_names(keys)}.\n'
        f"Name the right one with `sheet: {keys[0]}`."
    )


def _note_keys(keys: list[str], splits: dict[str, str], file: str, notes: list[str]) -> None:
    if joined := [f'"{key}" as {split}' for key, split in splits.items() if not split_named(key)]:
        notes.append(f"{file}: read {join_names(joined)}. `sheet` picks one key alone.")
    if others := [key for key in keys if key not in splits]:
        notes.append(
            WarningNote(f"{file}: these keys name no split, and were not read: {join_quoted(others)}.")
        )
