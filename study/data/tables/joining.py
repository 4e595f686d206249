"""Several tables as one, such as a folder's files or a workbook's sheets."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.limits import LARGEST_TABLE, MEGABYTE
from study.data.names import join_names, split_named
from study.data.notes import WarningNote
from study.data.tables.cells import Row

SPLIT = "split"  # the column that the names of splits go in


def rows_of(table: pd.DataFrame) -> Iterator[Row]:
    yield 0, list(table.columns)
    yield from zip(table.index.tolist(), table.to_numpy().tolist(), strict=True)


def join_splits(
    whole: str,
    splits: Mapping[str, str],
    names: Sequence[str],
    read: Callable[[str], pd.DataFrame],
    notes: list[str],
) -> pd.DataFrame:
    """Join those of the named tables that have a split. A split may be in numbered parts."""
    for split in set(splits.values()):
        parts = [name for name in splits if splits[name] == split]
        if len({re.sub(r"\d+", "", name) for name in parts}) > 1:
            raise UserError(
                f"{whole} has several tables that could be its {split} split: {join_names(parts)}.\n"
                f"Name each split's own in the task's `train`, `dev` and `test`, or read one with "
                f"`sheet: {parts[0]}`."
            )
    if others := [name for name in names if name not in splits]:
        notes.append(WarningNote(f"{whole}: these name no split, and were not read: {join_names(others)}."))
    tables = {}
    for name in sorted(splits, key=lambda name: ("train", "dev", "test").index(splits[name])):
        table = read(name)
        if splits[name] != "test" and SPLIT in table and "test" in map(split_named, table[SPLIT].unique()):
            raise UserError(f"{whole}: {name} has test rows of its own. Read it alone with `sheet: {name}`.")
        tables[name] = table.assign(**{SPLIT: splits[name]})
    return join_tables(whole, tables, notes)


def join_tables(whole: str, tables: Mapping[str, pd.DataFrame], notes: list[str]) -> pd.DataFrame:
    """Concatenate tables. One may lack columns, as a test file does its labels, or add some, not both."""
    check_size(sum(table.memory_usage().sum() for table in tables.values()), whole)
    (first, head), *_ = tables.items()
    names, spans, end = {casefold(name): name for name in head}, [], 0
    for part, table in tables.items():
        columns = set(map(casefold, table))
        if columns - set(names) and set(names) - columns:
            raise UserError(
                f"{whole}: {part} has the columns {join_names(table)}, but {first} has "
                f"{join_names(head)}.\nName them alike, or name the tables themselves in the task's `train`."
            )
        spans.append(f"{part} (rows {end + 1:,} to {(end := end + len(table)):,})")
    notes.append(f"{whole} was read as one table, from {join_names(spans)}.")
    alike = (table.rename(columns=lambda name: names.get(casefold(name), name)) for table in tables.values())
    return pd.concat(alike).fillna("").set_axis(range(1, end + 1))


def check_size(size: int, whole: str) -> None:
    if size > LARGEST_TABLE:
        raise UserError(
            f"{whole} is past the limit of {LARGEST_TABLE // MEGABYTE} MB for a table in several parts. "
            "Use a sample of its rows."
        )
