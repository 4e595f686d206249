"""A folder as one table. The names of its files and subfolders go in a column, as splits or as classes."""

import mimetypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.limits import FEWEST_ROWS
from study.data.names import is_held_out, is_label, join_names, split_in
from study.data.notes import WarningNote
from study.data.settings import Columns, Layout
from study.data.tables.cells import Row
from study.data.tables.decoding import open_text
from study.data.tables.joining import check_size, join_splits, join_tables, rows_of
from study.data.tables.lines import SUFFIXES

FILE, FOLDER = "file", "folder"  # the columns that names go in
CLUTTER = re.compile(r"\.|~\$|(__macosx|thumbs\.db|desktop\.ini)$", re.IGNORECASE)
PAPERS = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
LEGAL = re.compile(
    rb"copyright (\(c\)|\d)|is hereby|licensed under|creative commons|(public|apache) licen", re.I
)
MEDIA = ("image/", "audio/", "video/", "application/pdf")
DEEPEST = 4  # folders, such as data/train/rude/


def folder_rows(
    path: Path, layout: Layout, notes: list[str], read: Callable[[Path, Layout], pd.DataFrame]
) -> Iterator[Row]:
    """Yield a folder's header and rows, which are numbered on from one file to the next."""
    yield from rows_of(Folder(path, layout, notes, read).table(path))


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
        named = {entry.name: entry for entry in entries}
        splits = {entry.name: split for entry in entries if (split := split_in(_stem(entry)))}
        if len(set(splits.values())) > 1:
            return join_splits(
                path.name, splits, list(named), lambda name: self.table(named[name]), self.notes
            )
        return self._by_class(path, entries)

    def _entries(self, folder: Path) -> list[Path]:
        if len(folder.relative_to(self.root).parts) > DEEPEST:
            raise UserError(f"{self.root.name} has too many levels of folders. Name the one with the posts.")
        found = sorted(entry for entry in folder.iterdir() if not CLUTTER.match(entry.name))
        if others := [entry for entry in found if _is_media(entry) or _is_paper(entry, found)]:
            self.notes.append(f"{folder.name}: these hold no posts, and were not read: {_names(others)}.")
        if not (entries := sorted(set(found) - set(others))):
            raise UserError(f"{folder.name} has no files of posts. Put them there, or remove it.")
        check_size(sum(entry.stat().st_size for entry in entries), self.root.name)
        return entries

    def _is_sheet(self, entry: Path) -> bool:
        wanted = self.layout.sheet
        return wanted is not None and casefold(str(wanted)) in (casefold(entry.name), casefold(_stem(entry)))

    def _by_class(self, folder: Path, entries: list[Path]) -> pd.DataFrame:
        """Join entries, with their names in a column. Those may not be the labels, so `roles` decides."""
        # A label that is stated would make a table of a file with one post on each line.
        inner = replace(self, layout=self.layout.model_copy(update={"label": None}))
        if folders := [entry for entry in entries if entry.is_dir()]:
            if loose := [entry for entry in entries if not entry.is_dir()]:
                self.notes.append(
                    WarningNote(f"{folder.name}: only its subfolders were read, not {_names(loose)}.")
                )
            column, tables = FOLDER, {entry: inner._posts(entry) for entry in folders}
        else:
            column, tables = FILE, self._without_prose(folder, {each: inner.table(each) for each in entries})
            if len(tables) == 1:
                return tables.popitem()[1]
        if not (isinstance(self.layout, Columns) and self.layout.label == column):
            _check_no_split(folder, tables, column)
        named = {each.name: _with_name_column(table, column, _stem(each)) for each, table in tables.items()}
        return join_tables(folder.name, named, self.notes)

    def _without_prose(self, folder: Path, tables: dict[Path, pd.DataFrame]) -> dict[Path, pd.DataFrame]:
        """Leave out the files of plain text beside labelled tables, which they can only describe."""
        prose = [entry for entry in tables if _is_text(entry) and tables[entry].shape[1] == 1]
        others = {entry: table for entry, table in tables.items() if entry not in prose}
        if not prose or not others or not all(any(map(is_label, table)) for table in others.values()):
            return tables
        of_prose = tuple(f"{entry.name}: " for entry in prose)  # notes on how they were read
        self.notes[:] = [note for note in self.notes if not note.startswith(of_prose)]
        self.notes.append(
            WarningNote(f"{folder.name}: these are no tables, and were not read: {_names(prose)}.")
        )
        return others

    def _posts(self, folder: Path) -> pd.DataFrame:
        """Read a class's subfolder, where each text file is one post."""
        files = self._entries(folder)
        if not all(map(_is_text, files)):
            return join_tables(folder.name, {file.name: self.table(file) for file in files}, self.notes)
        posts, guesses = [], list[str]()
        for path in files:
            with open_text(path, self.layout.encoding, guesses) as file:
                posts.append((path.relative_to(self.root).as_posix(), file.read().removesuffix("\n")))
        self.notes.extend(guesses[:1])
        return pd.DataFrame(posts, columns=["id", "text"], dtype=str)


def _check_no_split(folder: Path, tables: dict[Path, pd.DataFrame], column: str) -> None:
    """Refuse to merge a test file with the others. Bare posts have a name that can only be their class."""
    held_out = [entry for entry in tables if is_held_out(_stem(entry))]
    others = [entry for entry in tables if entry not in held_out]
    if held_out and others and any({*table} - {"id", "text"} for table in tables.values()):
        raise UserError(
            f"{folder.name}: {_names(held_out)} may be held out, and would be trained on with "
            f"{_names(others)}.\nName them train, dev and test, or read one alone with "
            f"`sheet: {others[0].name}`. If their names are classes, state `label: {column}`."
        )


def _is_text(entry: Path) -> bool:
    return entry.is_file() and entry.suffix.lower() in SUFFIXES


def _is_media(entry: Path) -> bool:
    """Return whether it is a picture, a recording or a PDF, or a folder of nothing else."""
    files = [each for each in entry.iterdir() if not CLUTTER.match(each.name)] if entry.is_dir() else [entry]
    kinds = [mimetypes.guess_type(file.name)[0] or "" for file in files]
    return bool(kinds) and all(kind.startswith(MEDIA) for kind in kinds)


def _is_paper(entry: Path, entries: list[Path]) -> bool:
    """Return whether it is a README or a licence, and not a class that has that name among others like it."""
    if not PAPERS.fullmatch(entry.name) or entry.is_dir():
        return False
    others = [each for each in entries if not PAPERS.fullmatch(each.name)]
    if not entry.stem.lower().startswith("lic") or {each.suffix for each in others} != {entry.suffix}:
        return True
    with entry.open("rb") as file:
        start = file.read(10_000)
    return bool(LEGAL.search(start)) or len(start.splitlines()) < FEWEST_ROWS


def _with_name_column(table: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    while column in table:
        column += " name"
    return table.assign(**{column: name})


def _stem(entry: Path) -> str:
    return entry.name if entry.is_dir() else Path(entry.name.removesuffix(".gz")).stem


def _names(entries: list[Path]) -> str:
    return join_names(entry.name for entry in entries)
