"""From the lists, arrays and frames that a caller has to a task's rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.data.reading import Reading
from study.data.task import SLICE

NAME = "X"  # what messages call the rows, where they would name a file


def texts_of(texts: Any) -> list[str]:
    """A missing text is an empty one, as in a table."""
    column = _column(texts, "X", "Select the texts' column, as in table['text'].", object)
    kinds = {type(cell) for cell in column.dropna()}
    odd = [kind for kind in kinds if not issubclass(kind, str | int | float | np.number)]
    if odd or (kinds and not any(issubclass(kind, str) for kind in kinds)):
        kind = (odd or list(kinds))[0].__name__
        raise ValueError(
            f"X must hold one text for each row, but holds {kind}. Pass the raw texts as strings."
        )
    return list(column.fillna("").map(str))


def classes_of(labels: Any, rows: int) -> tuple[NDArray[Any], list[str]]:
    """The sorted classes, in the labels' own type, and each row's label as text."""
    if labels is None:
        raise ValueError("y is required. Pass one label for each text.")
    column = _beside_texts(labels, "y", rows)
    if len(blank := np.flatnonzero(column.isna() | column.map(lambda label: not str(label).strip()))):
        raise ValueError(
            f"y has no label in {len(blank):,} of its rows, the first at position {blank[0]}. "
            "Leave those rows out, or label them."
        )
    try:
        classes, numbers = np.unique(column.to_numpy(), return_inverse=True)
    except TypeError:
        raise ValueError("y mixes types of label. Convert them to one, as with y.astype(str).") from None
    if classes.ndim > 1 or not all(map(pd.api.types.is_scalar, classes)):
        raise ValueError("y holds several labels in a row. Pass one label for each text.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(
            "y holds fractions, which look like scores. Turn them into classes, as with y > 0.5."
        )
    return classes, [str(classes[number]) for number in numbers]


def reading_of(texts: list[str], labels: list[str], groups: Any) -> Reading:
    """The rows as a training table with these columns would be read. Messages count them from 0."""
    columns = {"id": [f"train-{n + 1}" for n in range(len(texts))], "text": texts, "label": labels}
    if groups is not None:
        columns["group"] = list(
            _beside_texts(groups, "groups", len(texts)).astype(object).fillna("").map(str)
        )
    index = pd.MultiIndex.from_product([[NAME], range(len(texts))], names=["file", "row"])
    return Reading({"train": pd.DataFrame(columns, index, dtype=str)})


def table_of(texts: Any, labels: Any, slices: Any) -> pd.DataFrame:
    """Rows to score. Their ids are the caller's index, or else their positions."""
    posts = texts_of(texts)
    if not posts:
        raise ValueError("X has no rows. Pass at least one labelled text.")
    columns = {"id": list(map(str, _index(texts, len(posts)))), "text": posts}
    columns["label"] = classes_of(labels, len(posts))[1]
    for name, values in pd.DataFrame(slices).items():
        columns[f"{SLICE}{name}"] = list(
            _beside_texts(values, "slices", len(posts)).astype(object).fillna("").map(str)
        )
    return pd.DataFrame(columns, dtype=str)


def with_texts(found: pd.DataFrame, given: Any, texts: list[str]) -> pd.DataFrame:
    """Rows that are indexed by position, with their texts and under the caller's own index."""
    found.insert(0, "text", [texts[at] for at in found.index])
    return found.set_axis(_index(given, len(texts))[found.index])


def _index(texts: Any, rows: int) -> pd.Index:
    return texts.index if isinstance(texts, pd.Series | pd.DataFrame) else pd.RangeIndex(rows)


def _beside_texts(values: Any, name: str, rows: int) -> pd.Series:
    column = _column(values, name, "Pass one value for each text.")
    if len(column) != rows:
        raise ValueError(
            f"{name} has {len(column):,} rows, but X has {rows:,}. Pass one value for each text."
        )
    return column


def _column(values: Any, name: str, fix: str, dtype: type | None = None) -> pd.Series:
    if not pd.api.types.is_list_like(values, allow_sets=False) or isinstance(values, dict):
        raise ValueError(
            f"{name} must be a list, an array, a Series or a DataFrame of one column, "
            f"but got a {type(values).__name__}. Put a single value in a list."
        )
    if hasattr(values, "tocsr"):
        raise ValueError(
            f"{name} is a sparse matrix. Pass the raw values, with no vectorizer before this step."
        )
    table = pd.DataFrame(values if hasattr(values, "shape") else list(values), dtype=dtype)
    if table.shape[1] > 1:
        raise ValueError(f"{name} has {table.shape[1]} columns. {fix}")
    return table.iloc[:, 0].reset_index(drop=True) if table.shape[1] else pd.Series([], dtype=object)
