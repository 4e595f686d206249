"""What the reader of every tool returns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

Record = dict[str, Any]  # a row of JSON


class Annotation(NamedTuple):
    """One annotator's labels for a post, by the name of each question's column."""

    annotator: Any
    answers: Mapping[str, Sequence[Any]]
    is_whole: bool = False  # whether every question was put, so that one without an answer got no label


class Post(NamedTuple):
    """One record of an export, with its own fields, the annotations that count, and what was left out."""

    fields: Record
    annotations: Sequence[Annotation] = ()
    left_out: Sequence[str] = ()  # a noun for each thing, such as "cancelled annotation"


class Export(NamedTuple):
    """What a tool means by a table's columns. Whatever is empty is left to be inferred."""

    text: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # the only columns that can hold the label
    annotator: str | None = None
    left_out: Mapping[str, pd.Series] = {}  # a mask of rows for each reason, such as "that nobody answered"
    labels: pd.Series | None = None  # the label column's meaning, where its cells don't say it all
