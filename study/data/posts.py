"""The column of a table's posts, or the two columns of its pairs."""

from collections.abc import Collection, Sequence

import pandas as pd

from study.core.errors import UserError
from study.data.names import fold, listed
from study.data.tables.columns import PROSE, find_column, infer_text, require_column
from study.text import pairs

ALONE = ("text",)  # what a model calls its input, unless that is a pair
CONTEXTS = ("parent", "context", "previous", "prompt", "premise", "question", "title")
Stated = str | int | Sequence[str | int] | None


def places_of(stated: Stated) -> list[str | int]:
    return [stated] if isinstance(stated, str | int) else list(stated or ())


def post_columns(table: pd.DataFrame, stated: Stated, file: str, model: Sequence[str] = ALONE) -> list[str]:
    """Those that stand for a model's own. A pair's must have the model's names, unless they are stated."""
    places = places_of(stated)
    if len(model) > 1 and not places and all(find_column(table, name) for name in model):
        places = list(model)
    if max(len(places), 1) != len(model):
        reads = f"pairs of {' and '.join(model)}" if len(model) > 1 else "one text for each row"
        fix = " ".join(f"`text: {'NAME' if len(model) == 1 else name.upper()}`" for name in model)
        raise UserError(f"The model reads {reads}, and {file} has: {listed(table)}.\nSay which with {fix}.")
    return [require_column(table, place, "text", file) for place in places] or [infer_text(table, file)]


def posts_in(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    return pd.Series(list(map(pairs.joined, *(table[name] for name in columns))), table.index, str)


def described(columns: Sequence[str]) -> str:
    names = " and ".join(f'"{name}"' for name in columns)
    return f"The text is in the column{'s' * (len(columns) > 1)} {names}."


def unused_context(table: pd.DataFrame, taken: Collection[str]) -> str | None:
    """A column that seems to hold what each post answers."""
    named = [name for name in table if name not in taken and any(word in fold(name) for word in CONTEXTS)]
    return next((name for name in named if table[name][:1000].str.contains(PROSE).mean() > 0.4), None)
