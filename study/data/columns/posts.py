"""The column of a table's posts, or the two columns of its pairs."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from study.core.errors import UserError
from study.data.columns.roles import FreeColumns
from study.data.exports.tools import describe
from study.data.names import join_names, join_quoted
from study.data.tables.columns import Stated, find_column, places_of, require_column
from study.text import pairs

SINGLE_TEXT = ("text",)  # what a model calls its input, unless that is a pair
UNNAMED = re.compile(r"column \d+")


def columns_from_training(table: pd.DataFrame, columns: Mapping[str, Sequence[str]], role: str) -> list[str]:
    """Return the columns that had this role in a model's training table, if this table has them all."""
    found = [None if UNNAMED.fullmatch(name) else find_column(table, name) for name in columns.get(role, ())]
    return [name for name in found if name and all(found)]


def post_columns(
    table: pd.DataFrame,
    stated: Stated,
    file: str,
    inputs: Sequence[str] = SINGLE_TEXT,
    columns: Mapping[str, Sequence[str]] = {},
) -> list[str]:
    """Return the columns that stand for the `inputs` of a model, whose training table had `columns`."""
    known = {"text": inputs} if len(inputs) > 1 else columns
    exported = describe(table).text
    expected = exported if len(exported) == len(inputs) else columns_from_training(table, known, "text")
    places = places_of(stated) or places_of(expected)
    if max(len(places), 1) != len(inputs):
        reads = f"pairs of {' and '.join(inputs)}" if len(inputs) > 1 else "one text for each row"
        fix = " ".join(f"`text: {'NAME' if len(inputs) == 1 else name.upper()}`" for name in inputs)
        raise UserError(
            f"The model reads {reads}, and {file} has: {join_names(table)}.\nSay which with {fix}."
        )
    found = [require_column(table, place, "text", file) for place in places]
    return found or [FreeColumns(table, file).text()]


def posts_in(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    return pd.Series(list(map(pairs.joined, *(table[name].tolist() for name in columns))), table.index, str)


def has_text(rows: pd.DataFrame) -> pd.Series:
    return rows["text"].str.replace(pairs.JOINT, "").str.strip().ne("")


def describe_columns(texts: Sequence[str], labels: Sequence[str] = ()) -> str:
    def place(columns: Sequence[str]) -> str:
        return f"the column{'s' if columns[1:] else ''} {join_quoted(columns)}"

    return f"The text is in {place(texts)}" + (f", and the labels are in {place(labels)}." if labels else ".")
