"""Reading a task's `rules`, from a table or from the spec itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from study.core.errors import UserError
from study.core.spelling import casefold, tidy
from study.data.names import join_names
from study.data.settings import Layout, StatedRule
from study.data.tables.columns import find_column
from study.data.tables.table import read_table
from study.text.rules import Rule, words_of

REVIEW = "review"


def read_rules(stated: Path | Sequence[StatedRule], labels: Sequence[str]) -> tuple[Rule, ...]:
    places = _rows(stated) if isinstance(stated, Path) else _entries(stated)
    names = {casefold(label): label for label in labels}
    return tuple(_rule(place, each, names) for place, each in places)


def _entries(stated: Sequence[StatedRule]) -> Iterator[tuple[str, StatedRule]]:
    return ((f"rule {number}", each) for number, each in enumerate(stated, 1))


def _rows(path: Path) -> Iterator[tuple[str, StatedRule]]:
    table = read_table(path, Layout(header=True))
    columns = {name: key for key in StatedRule.model_fields if (name := find_column(table, key))}
    if "label" not in columns.values() or len(columns) < 2:
        raise UserError(
            f"{path.name} needs the column label, and term or post. Its columns are: {join_names(table)}."
        )
    for row, cells in table[list(columns)].rename(columns=columns).to_dict("index").items():
        if any(map(str.strip, cells.values())):
            yield f"{path.name}, row {row}", StatedRule(**cells)


def _rule(place: str, stated: StatedRule, labels: dict[str, str]) -> Rule:
    term, wanted = tidy(stated.term), casefold(stated.label)
    if bool(term) == bool(stated.post.strip()):
        raise UserError(f"rules: {place} needs either a term or a post.")
    if term and not words_of(term):
        raise UserError(f'rules: {place} has the term "{term:.60}", which is only punctuation. Give a word.')
    if wanted == REVIEW and wanted in labels:
        raise UserError(f'rules: {place} says "{REVIEW}", which is also a class. Rename that with label_map.')
    if wanted not in (REVIEW, *labels):
        raise UserError(
            f'rules: {place} has the label "{stated.label:.60}". '
            f"Choose from: {join_names([*labels.values(), REVIEW])}."
        )
    label = labels.get(wanted)
    return Rule.for_term(term, label) if term else Rule.for_post(place, stated.post, label)
