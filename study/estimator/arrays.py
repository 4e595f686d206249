"""From the lists, arrays and frames that a caller has to a task's rows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.core.errors import UserError
from study.data.annotators.amounts import counts_or_shares
from study.data.annotators.votes import WEIGHT, Vote, are_tied, with_votes
from study.data.columns.posts import SINGLE_TEXT
from study.data.labels.cells import cells_of, is_set
from study.data.reading import RawSplits
from study.data.task import SLICE
from study.estimator.names import SURROGATE, cell_of, escaped, valid_unicode
from study.text import pairs

NAME = "X"  # what messages call the rows, where they would name a file


def texts_of(texts: Any, columns: Sequence[str] = SINGLE_TEXT) -> list[str]:
    """Read X as strings, or as pairs from two `columns`. A missing text is an empty one, as in a table."""
    if len(columns) > 1:
        if not isinstance(texts, pd.DataFrame) or not set(columns) <= set(texts):
            raise ValueError(f"X must be a DataFrame with the columns {' and '.join(columns)}.")
        return list(map(pairs.joined, *(texts_of(texts[name]) for name in columns)))
    column = _column(texts, "X", "Select the texts' column, as in table['text'].")
    kinds = {type(cell) for cell in column.dropna()}
    odd = [kind for kind in kinds if not issubclass(kind, str | int | float | np.number)]
    if odd or (kinds and not any(issubclass(kind, str) for kind in kinds)):
        kind = (odd or list(kinds))[0].__name__
        raise ValueError(
            f"X must hold one text for each row, but holds {kind}. Pass the raw texts as strings."
        )
    return [pairs.joined(valid_unicode(text)) for text in column.astype(object).fillna("")]


def is_matrix(labels: Any) -> bool:
    """Return whether y has several columns, as for multilabel targets or vote shares."""
    is_table = np.ndim(labels) == 2 if hasattr(labels, "shape") else isinstance(labels, list | tuple)
    return is_table and as_frame(labels, object).shape[1] > 1


def as_frame(labels: Any, dtype: type | None = None) -> pd.DataFrame:
    return pd.DataFrame(labels.toarray() if hasattr(labels, "toarray") else labels, dtype=dtype)


def _sets_of(labels: Any, rows: int) -> tuple[NDArray[Any], list[str]]:
    """Read a multilabel matrix. The labels are a DataFrame's columns, or else the columns' numbers."""
    matrix = as_frame(labels)
    if len(matrix) != rows or not matrix.isin([0, 1]).all(axis=None) or not matrix.columns.is_unique:
        raise ValueError(
            f"y holds several labels in a row, so it must be a matrix of ones and zeros with {rows:,} rows "
            "and a column for each label. scikit-learn's MultiLabelBinarizer makes one from lists. "
            "If it holds votes for each class, set shares=True."
        )
    _check_names(matrix.columns)
    return matrix.columns.to_numpy(), cells_of(matrix.to_numpy(bool), list(map(str, matrix.columns)))


def classes_of(labels: Any, rows: int) -> tuple[NDArray[Any], list[str]]:
    """Return the sorted classes, in the labels' own type, and each row's label as text."""
    if labels is None:
        raise ValueError("y is required. Pass one label for each text.")
    if is_matrix(labels):
        return _sets_of(labels, rows)
    column = _beside_texts(labels, "y", rows)
    _check_names(column)
    column = column.infer_objects()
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
        raise ValueError("y holds several labels in a row. Make them a matrix, as with MultiLabelBinarizer.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(
            "y holds fractions, which look like scores. Turn them into classes, as with y > 0.5."
        )
    cells = list(map(cell_of, classes))
    return classes, [cells[number] for number in numbers]


def _check_names(labels: Iterable[object]) -> None:
    if broken := next(
        (label for label in labels if isinstance(label, str) and SURROGATE.search(label)), None
    ):
        raise ValueError(f"y has the label {broken!a}, which holds half a character. Rename it.")


def labelled(labels: Any, rows: int, shares: bool) -> tuple[NDArray[Any], pd.DataFrame]:
    """Return the classes, and a table of each row's `label`, with its `votes` if y holds `shares`."""
    if not shares:
        classes, cells = classes_of(labels, rows)
        return classes, pd.DataFrame({"label": cells}, dtype=str)
    if not is_matrix(labels) or len(matrix := as_frame(labels)) != rows or not matrix.columns.is_unique:
        raise ValueError(
            f"With shares=True, y must be a matrix with {rows:,} rows and a column for each class, which "
            "holds its share or its count of the votes."
        )
    _check_names(matrix.columns)
    amounts = pd.DataFrame(_amounts(matrix, "y"))
    if len(blank := np.flatnonzero(amounts.sum(axis=1).eq(0))):
        raise ValueError(f"y has no vote in {len(blank):,} of its rows, the first at position {blank[0]}.")
    try:
        amounts = counts_or_shares(amounts, "y")
    except UserError as error:
        raise ValueError(str(error)) from None
    cells = list(map(cell_of, matrix.columns))
    votes = [
        [Vote("", cell, amount) for cell, amount in zip(cells, row, strict=True) if amount]
        for row in amounts.to_numpy().tolist()
    ]
    return matrix.columns.to_numpy(), with_votes(pd.DataFrame(index=range(rows)), votes, multilabel=False)


def _amounts(values: pd.DataFrame | pd.Series, name: str) -> NDArray[Any]:
    with suppress(TypeError, ValueError):
        amounts: NDArray[Any] = values.to_numpy(float)
        if (np.isfinite(amounts) & (amounts >= 0)).all() and amounts.any():
            return amounts
    raise ValueError(f"{name} must hold numbers that are not negative or missing, and not only zeros.")


def reading_of(
    texts: list[str],
    labels: pd.DataFrame,
    groups: Any,
    text_columns: Sequence[str] = SINGLE_TEXT,
    weights: Any = None,
) -> RawSplits:
    """Return the rows as a training table with these columns would be read. Messages count from 0."""
    columns = {"id": [f"train-{n + 1}" for n in range(len(texts))], "text": texts} | labels.to_dict("list")
    if groups is not None:
        columns["group"] = _keys(groups, "groups", len(texts))
    if weights is not None:
        amounts = _amounts(_beside_texts(weights, "sample_weight", len(texts)), "sample_weight")
        columns[WEIGHT] = list(map(repr, amounts.tolist()))
    index = pd.MultiIndex.from_product([[NAME], range(len(texts))], names=["file", "row"])
    return RawSplits(
        {"train": pd.DataFrame(columns, index, dtype=str)},
        multilabel=bool(texts) and all(map(is_set, set(labels["label"]))),
        text_columns=tuple(text_columns),
    )


def table_of(texts: Any, posts: list[str], labels: pd.DataFrame, slices: Any) -> pd.DataFrame:
    """Return the rows to score, without ties. Their ids are the caller's index, or else positions."""
    columns = {
        "id": list(map(escaped, _index(texts, len(posts)))),
        "text": posts,
        "label": list(labels["label"]),
    }
    for name, values in pd.DataFrame(slices, dtype=object).items():
        columns[SLICE + escaped(name)] = _keys(values, "slices", len(posts))
    if (rows := pd.DataFrame(columns, dtype=str)[~are_tied(labels)]).empty:
        raise ValueError("X has no rows to score. Pass at least one text with a label or a majority.")
    return rows.reset_index(drop=True)


def with_texts(found: pd.DataFrame, given: Any, texts: list[str]) -> pd.DataFrame:
    """Add the texts to rows that are indexed by position, and give them the caller's own index."""
    found.insert(0, "text", [pairs.shown(texts[at]) for at in found.index])
    return found.set_axis(_index(given, len(texts))[found.index])


def _index(texts: Any, rows: int) -> pd.Index:
    return texts.index if isinstance(texts, pd.Series | pd.DataFrame) else pd.RangeIndex(rows)


def _keys(values: Any, name: str, rows: int) -> list[str]:
    return list(map(escaped, _beside_texts(values, name, rows).astype(object).fillna("")))


def _beside_texts(values: Any, name: str, rows: int) -> pd.Series:
    column = _column(values, name, "Pass one value for each text.")
    if len(column) != rows:
        raise ValueError(
            f"{name} has {len(column):,} rows, but X has {rows:,}. Pass one value for each text."
        )
    return column


def _column(values: Any, name: str, fix: str) -> pd.Series:
    """Read one column as a Series. Text stays in Python's strings, as pandas' refuse a lone surrogate."""
    if not pd.api.types.is_list_like(values, allow_sets=False) or isinstance(values, dict):
        raise ValueError(
            f"{name} must be a list, an array, a Series or a DataFrame of one column, "
            f"but got a {type(values).__name__}. Put a single value in a list."
        )
    if hasattr(values, "tocsr"):
        raise ValueError(
            f"{name} is a sparse matrix. Pass the raw values, with no vectorizer before this step."
        )
    is_typed = hasattr(values, "shape") and not (isinstance(values, np.ndarray) and values.dtype.kind in "OU")
    table = pd.DataFrame(values) if is_typed else pd.DataFrame(list(values), dtype=object)
    if table.shape[1] > 1:
        raise ValueError(f"{name} has {table.shape[1]} columns. {fix}")
    return table.iloc[:, 0].reset_index(drop=True) if table.shape[1] else pd.Series([], dtype=object)
