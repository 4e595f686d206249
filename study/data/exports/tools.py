"""The table of tools, and what is done with their readers' results."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from study.core.errors import UserError
from study.data.exports import argilla, chat, doccano, label_studio, mturk, prodigy, spacy
from study.data.exports.shape import Export, Post, Record
from study.data.limits import MOSTLY
from study.data.names import join_names, pluralize

READERS = (label_studio.read_post, argilla.read_post, doccano.read_post, spacy.read_post, chat.read_post)
DESCRIBERS = (label_studio.describe, doccano.describe, chat.describe, mturk.describe, prodigy.describe)
VOTES = '[{"annotator": '  # how a cell in the column of a question starts
PREFIXES = (label_studio.DATA, "fields.", "metadata.", "Input.")  # before the fields that a tool was given


def read_post(record: Record) -> Post | None:
    """Read a record as the tool that wrote it means it, or return None if it is no tool's."""
    return next(filter(None, (read(record) for read in READERS)), None)


def survey(posts: Iterable[Post], file: str, notes: list[str]) -> list[str]:
    """Return the questions that the posts answer, and note what they leave out."""
    questions, left_out = dict[str, None](), Counter[str]()
    for post in posts:
        questions |= dict.fromkeys(question for each in post.annotations for question in each.answers)
        left_out.update(post.left_out)
    if left_out:
        notes.append(f"{file}: left out {join_names(pluralize(n, noun) for noun, n in left_out.items())}.")
    return list(questions)


def as_row(post: Post, questions: Iterable[str]) -> Record:
    """Lay a post out as its fields, and a cell of votes for each question that has any."""
    votes = defaultdict(list)
    for question in questions:
        for annotator, answers, is_whole in post.annotations:
            if is_whole or question in answers:
                votes[question].append({"annotator": annotator, "choices": answers.get(question, [])})
    return post.fields | votes


def questions_in(table: pd.DataFrame) -> tuple[str, ...]:
    """Return the columns whose cells are mostly votes with their annotators, as `as_row` writes them."""
    counts = {name: table[name].str.startswith(VOTES).sum() for name in table}
    return tuple(
        name for name, count in counts.items() if count and count > MOSTLY * table[name].ne("").sum()
    )


def describe(table: pd.DataFrame, label: str | None = None) -> Export:
    """Return what is known of a table because of the tool that exported it."""
    return next(filter(None, (each(table, label) for each in DESCRIBERS)), Export())


def counted_rows(table: pd.DataFrame, label: str | None) -> tuple[pd.DataFrame, dict[str, pd.Index]]:
    """Return the rows whose answers count, labelled as their tool means it, and the others by reason."""
    export = describe(table, label)
    masks = dict(export.left_out)
    if label and export.labels is not None:
        table = table.assign(**{label: export.labels})
    if label and questions_in(table[[label]]):
        masks["that nobody answered"] = table[label].eq("")
    left_out = {reason: table.index[mask] for reason, mask in masks.items() if mask.any()}
    return table.drop([row for rows in left_out.values() for row in rows]), left_out


def answered_rows(table: pd.DataFrame, label: str | None, file: str, notes: list[str]) -> pd.DataFrame:
    """Return the rows whose answers count, and note the others. There must be some."""
    kept, left_out = counted_rows(table, label)
    for reason, rows in left_out.items():
        if kept.empty:
            raise UserError(f"{file} has only rows {reason}. Export the rows whose answers count.")
        notes.append(f"{file}: left out {pluralize(len(rows), 'row')} {reason}, the first at row {rows[0]}.")
    return kept


def field_name(column: str) -> str:
    """Return the name that a column had before a tool exported it, as `author` for `data.author`."""
    return next((column.removeprefix(prefix) for prefix in PREFIXES if column.startswith(prefix)), column)
