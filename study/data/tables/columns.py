"""Which column holds what: as the user names it, or else as its name and cells suggest."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NoReturn

import pandas as pd

from study.core.errors import UserError
from study.data.limits import MOST_CLASSES
from study.data.names import LABEL_NAMES, TEXT_NAMES, fold, listed

SAMPLE = 5000  # rows
CLEAR_LEAD = 3  # times any other column's length of text, or its number of distinct cells
NESTED = r'\{".*\}$|\[["{].*\]$'  # a JSON object or array
CHOICE_NAMES = frozenset({"cats", "accept", "choices"})  # where annotation tools put the label
ID_NAME = re.compile(r"(?i:(?<![a-z])id(?![a-z]))|[a-z]I[dD]$")
PROSE = r"\pL.*\s.*\pL|[^\x00-\x{024f}]"  # several words, or a script that may not space them


def text_column(table: pd.DataFrame, stated: str | int | None, file: str) -> str:
    """For a table that has posts but no labels."""
    return require_column(table, stated, "text", file) if stated else infer_text(table, file)


def infer_text(table: pd.DataFrame, file: str = "The table", taken: Collection[str] = ()) -> str:
    rows = _sample(table, taken)
    nested = [name for name in rows if len(rows) and rows[name].str.match(NESTED).all()]
    rows = rows.drop(columns=nested)
    if name := find_column(rows, "text"):
        return name
    prose = [name for name in rows if rows[name].str.contains(PROSE).mean() >= 0.4]
    familiar = [name for name in rows if fold(name) in TEXT_NAMES]
    candidates = _mentioning(prose, TEXT_NAMES) or prose or familiar
    if len(rows.columns) == 1 and not nested and not _has_classes(rows.iloc[:, 0]):
        candidates = list(rows)
    if nested and not candidates:
        raise UserError(
            f"{file} has no column of plain text, and these hold nested JSON: {listed(nested)}.\n"
            'Export one flat object for each post: {"text": "...", "label": "..."}'
        )
    lengths = {name: rows[name].str.len().sum() for name in candidates}
    if prose:
        candidates = [name for name in candidates if lengths[name] * CLEAR_LEAD > max(lengths.values())]
        distinct = {name: rows[name].nunique() for name in candidates}  # a template or a title repeats
        candidates = [name for name in candidates if distinct[name] * CLEAR_LEAD > max(distinct.values())]
    return candidates[0] if len(candidates) == 1 else _unclear("text", candidates, table, file)


def infer_label(table: pd.DataFrame, file: str = "The table", taken: Collection[str] = ()) -> str:
    rows = _sample(table, taken)
    if name := find_column(rows, "label"):
        return name
    repeating = [name for name in rows if _has_classes(rows[name])]
    familiar = [name for name in rows if fold(name) in LABEL_NAMES]
    chosen = [name for name in rows if name in CHOICE_NAMES and rows[name].str.match(r"[\[{]").any()]
    candidates = _mentioning(repeating, LABEL_NAMES) or familiar or chosen or repeating
    candidates = [name for name in candidates if {"label", "gold"} == set(_words(name))] or candidates
    if not candidates and len(rows.columns) == 1:
        candidates = list(rows)  # the checks on labels will say what is wrong with it
    return candidates[0] if len(candidates) == 1 else _unclear("label", candidates, table, file)


def find_ids(table: pd.DataFrame, taken: Collection[str] = ()) -> str | None:
    """A column such as `comment_id` or `postId` that tells every row apart, but not `id` itself."""
    names = [name for name in table if name not in taken and ID_NAME.search(name) and fold(name) != "id"]
    ids = {name: table[name].str.strip() for name in names}
    return next((name for name in names if ids[name].is_unique and ids[name].ne("").all()), None)


def find_column(table: pd.DataFrame, place: str | int) -> str | None:
    """The column at a position counted from 1, or else with that name in any case and spacing."""
    names: list[str] = list(table.columns)
    if isinstance(place, int) and place <= len(names):
        return names[place - 1]
    place = str(place)
    matches = [place] if place in names else [name for name in names if fold(name) == fold(place)]
    return matches[0] if len(matches) == 1 else None


def require_column(table: pd.DataFrame, place: str | int, key: str, file: str) -> str:
    """As `find_column`, for a column that the spec's `key` names."""
    if name := find_column(table, place):
        return name
    usual = {"text": TEXT_NAMES, "label": LABEL_NAMES}.get(key, frozenset())
    names = list(table.columns)
    likely = get_close_matches(str(place), names, 1) or _mentioning(names, usual) or ["NAME"]
    shown = place if isinstance(place, int) else f'"{place}"'
    raise UserError(
        f"{file} has no column {shown}. Its columns are: {listed(names)}.\n"
        f"Name the right one with `{key}: {_typed(likely[0], table)}`."
    )


def _typed(name: str, table: pd.DataFrame) -> str | int:
    """What to type for a column. A small number would be taken for a position."""
    names = list(table.columns)
    return names.index(name) + 1 if name.isdecimal() and float(name) <= len(names) else name


def _sample(table: pd.DataFrame, taken: Collection[str]) -> pd.DataFrame:
    """Rows from all over the table, which may be sorted by its labels."""
    return table.drop(columns=list(taken)).sample(min(len(table), SAMPLE), random_state=0)


def _mentioning(names: list[str], words: frozenset[str]) -> list[str]:
    return [name for name in names if words.intersection(_words(name))]


def _words(name: str) -> list[str]:
    return re.split(r"[\W_]+", fold(name))


def _has_classes(cells: pd.Series) -> bool:
    values = [value for value in map(fold, cells) if value]
    return 2 <= len(set(values)) <= min(MOST_CLASSES, len(values) / 2)


def _unclear(key: str, candidates: list[str], table: pd.DataFrame, file: str) -> NoReturn:
    if candidates:
        raise UserError(
            f"{file} has several columns that could hold the {key}: {listed(candidates)}.\n"
            f"Name the right one, as in `{key}: {_typed(candidates[0], table)}`."
        )
    raise UserError(
        f"{file} has no column that looks like the {key}. Its columns are: {listed(table.columns)}.\n"
        f"Name the right one with `{key}: NAME`, or add one."
    )
