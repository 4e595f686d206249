"""Finding the column that a user names."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches

import pandas as pd
import yaml

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.names import LABEL_NAMES, TEXT_NAMES, join_names, words_in
from study.data.picks import written_columns

Stated = str | int | Sequence[str | int] | None


def places_of(stated: Stated) -> list[str | int]:
    return [stated] if isinstance(stated, str | int) else list(stated or ())


def find_column(table: pd.DataFrame, place: str | int) -> str | None:
    """Return the column at a position counted from 1, or else with that name in any case and spacing."""
    names: list[str] = list(table.columns)
    if isinstance(place, int) and place <= len(names):
        return names[place - 1]
    place = str(place)
    matches = [place] if place in names else [name for name in names if casefold(name) == casefold(place)]
    return matches[0] if len(matches) == 1 else None


def require_column(table: pd.DataFrame, place: str | int, key: str, file: str) -> str:
    """Return the column that the spec's `key` names, or raise an error that suggests one."""
    if name := find_column(table, place):
        return name
    usual = {"text": TEXT_NAMES, "label": LABEL_NAMES}.get(key, frozenset())
    names = list(table.columns)
    own = list(table.columns.drop(written_columns(table)))
    familiar = [name for name in own if usual & {*words_in(name)}]
    likely = get_close_matches(str(place), own, 1) or familiar or ["NAME"]
    shown = place if isinstance(place, int) else f'"{place}"'
    raise UserError(
        f"{file} has no column {shown}. Its columns are: {join_names(names)}.\n"
        f"Name the right one with `{key}: {place_to_type(likely[0], names)}`."
    )


def place_to_type(name: str, names: Sequence[str]) -> str | int:
    """Return what to type for a column: its name, or its position if YAML would take the name for another."""
    if name.isdecimal():
        return names.index(name) + 1 if float(name) <= len(names) else name
    with suppress(yaml.YAMLError, ValueError):
        if yaml.safe_load(f"[{name}]") == [name] and "`" not in name:
            return name
    return names.index(name) + 1
