"""A folder as one table. The names of its files and subfolders go in a column, as splits or as classes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.limits import LARGEST_TABLE, MEGABYTE
from study.data.names import join_names, split_in
from study.data.notes import WarningNote
from study.data.settings import Layout
from study.data.tables.cells import Row
from study.data.tables.decoding import open_text
from study.data.tables.lines import SUFFIXES

FILE, FOLDER, SPLIT = "file", "folder", "split"  # the columns that names go in
CLUTTER = re.compile(r"\.|~\$|(__macosx|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?)$", re.IGNORECASE)
DEEPEST = 4  # folders, such as data/train/rude/


def folder_rows(
    path: Path, layout: Layout, notes: list[str], read: Callable[[Path, Layout], pd.DataFrame]
) -> Iterator[Row]:
    """Yield a folder's header and rows, which are numbered on from one file to the next."""
    table = Folder(path, layout, notes, read).table(path)
    yield 0, list(table.columns)
    yield from zip(table.index.tolist(), table.to_numpy().tolist(), strict=True)


@dataclass(frozen=True)
class Folder:
    root: Path
    layout: Layout
    notes: list[str]
    read: Callable[[Path, Layout], pd.DataFrame]

    def table(self, path: Path) -> pd.DataFrame:
        if not path.is_dir():
            table = self.read(path, self.layout)
            self.notes.extend(table.attrs.pop("notes"))
            if table.empty:
                raise UserError(f"{path.name} has a header but no rows. Export it again, or remove it.")
            return table
        entries = self._entries(path)
        if picked := [entry for entry in entries if self._is_sheet(entry)]:
            return replace(self, layout=self.layout.model_copy(update={"sheet": None})).table(picked[0])
        if len(entries) == 1:
            return self.table(entries[0])
        if self.layout.sheet and not any(entry.suffix.lower() == ".xlsx" for entry in entries):
            raise UserError(
                f'{path.name} has no "{self.layout.sheet}". It holds: {_names(entries)}.\n'
                f"Name the right one with `sheet: {entries[0].name}`."
            )
        splits = {entry: split for entry in entries if (split := split_in(_stem(entry)))}
        if len(set(splits.values())) > 1:
            return self._by_split(path, splits, [entry for entry in entries if entry not in splits])
        return self._by_class(path, entries)

    def _entries(self, folder: Path) -> list[Path]:
        if len(folder.relative_to(self.root).parts) > DEEPEST:
            raise UserError(f"{self.root.name} has too many levels of folders. Name the one with the posts.")
        entries = sorted(entry for entry in folder.iterdir() if not CLUTTER.match(entry.name))
        if not entries:
            raise UserError(f"{folder.name} has no files. Put the posts there, or remove it.")
        _check_size(sum(entry.stat().st_size for entry in entries), self.root)
        return entries

    def _is_sheet(self, entry: Path) -> bool:
        wanted = self.layout.sheet
        return wanted is not None and casefold(str(wanted)) in (casefold(entry.name), casefold(_stem(entry)))

    def _by_split(self, folder: Path, splits: dict[Path, str], others: list[Path]) -> pd.DataFrame:
        """Join entries that are named after splits. A split may be in numbered parts."""
        for split in set(splits.values()):
            parts = [entry for entry in splits if splits[entry] == split]
            if len({re.sub(r"\d+", "", entry.name) for entry in parts}) > 1:
                raise UserError(
                    f"{folder.name} has several files that could be its {split} split: {_names(parts)}.\n"
                    "Name the files themselves in the task's `train`, `dev` and `test`."
                )
        if others:
            self.notes.append(
                WarningNote(f"{folder.name}: these name no split, and were not read: {_names(others)}.")
            )
        order = sorted(splits, key=lambda entry: ("train", "dev", "test").index(splits[entry]))
        tables = {entry: self.table(entry).assign(**{SPLIT: splits[entry]}) for entry in order}
        return self._concat(folder, tables)

    def _by_class(self, folder: Path, entries: list[Path]) -> pd.DataFrame:
        """Join entries, with their names in a column. Those may not be the labels, so `roles` decides."""
        # A label that is stated would make a table of a file with one post on each line.
        inner = replace(self, layout=self.layout.model_copy(update={"label": None}))
        if folders := [entry for entry in entries if entry.is_dir()]:
            if loose := [entry for entry in entries if not entry.is_dir()]:
                self.notes.append(
                    WarningNote(f"{folder.name}: only its subfolders were read, not {_names(loose)}.")
                )
            tables = {entry: _with_name_column(inner._posts(entry), FOLDER, entry.name) for entry in folders}
        else:
            tables = {entry: _with_name_column(inner.table(entry), FILE, _stem(entry)) for entry in entries}
        return self._concat(folder, tables)

    def _posts(self, folder: Path) -> pd.DataFrame:
        """Read a class's subfolder, where each text file is one post."""
        files = self._entries(folder)
        if not all(file.is_file() and file.suffix.lower() in SUFFIXES for file in files):
            return self._concat(folder, {file: self.table(file) for file in files})
        posts, guesses = [], list[str]()
        for path in files:
            with open_text(path, self.layout.encoding, guesses) as file:
                posts.append((path.relative_to(self.root).as_posix(), file.read().removesuffix("\n")))
        self.notes.extend(guesses[:1])
        return pd.DataFrame(posts, columns=["id", "text"], dtype=str)

    def _concat(self, folder: Path, tables: dict[Path, pd.DataFrame]) -> pd.DataFrame:
        """Concatenate tables. One may lack columns, as a test file does its labels, or add some, not both."""
        _check_size(sum(table.memory_usage().sum() for table in tables.values()), self.root)
        (first, head), *_ = tables.items()
        names, spans, end = {casefold(name): name for name in head}, [], 0
        for entry, table in tables.items():
            columns = set(map(casefold, table))
            if columns - set(names) and set(names) - columns:
                raise UserError(
                    f"{folder.name}: {entry.name} has the columns {join_names(table)}, but {first.name} has "
                    f"{join_names(head)}.\nName them alike, "
                    "or name the files themselves in the task's `train`."
                )
            spans.append(f"{entry.name} (rows {end + 1:,} to {(end := end + len(table)):,})")
        self.notes.append(f"{folder.name} was read as one table, from {join_names(spans)}.")
        alike = (
            table.rename(columns=lambda name: names.get(casefold(name), name)) for table in tables.values()
        )
        return pd.concat(alike).fillna("").set_axis(range(1, end + 1))


def _with_name_column(table: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    while column in table:
        column += " name"
    return table.assign(**{column: name})


def _stem(entry: Path) -> str:
    return entry.name if entry.is_dir() else Path(entry.name.removesuffix(".gz")).stem


def _names(entries: list[Path]) -> str:
    return join_names(entry.name for entry in entries)


def _check_size(size: int, folder: Path) -> None:
    if size > LARGEST_TABLE:
        raise UserError(
            f"{folder.name} is past the limit of {LARGEST_TABLE // MEGABYTE} MB for a folder. "
            "Use a sample of its rows."
        )
