"""Carrying a task's keys, and the roles in its first table, over to each of its tables."""

from typing import Any

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.columns.roles import Roles, familiar_label
from study.data.exports.labelling import POST_FIELDS
from study.data.exports.tools import describe, field_name, questions_in
from study.data.must_pass import MUST_PASS
from study.data.settings import COLUMN_KEYS, LABEL_KEYS, Columns, Part
from study.data.tables.columns import find_column, places_of

OPTIONAL = ("id", "group", "split", "date", "slices", "annotator", "weight", "votes", "counts")


def expected_columns(
    table: pd.DataFrame,
    file: str,
    part: Part,
    task: Columns,
    first: Roles | None,
    split: str,
    notes: list[str],
) -> Part:
    """Return the part's keys. A later table takes the first one's columns, and may lack optional ones."""
    stated = part.under(task)
    stated = stated.model_copy(update=_exported_columns(table, part, stated, first))
    changes: dict[str, Any] = {} if split == "train" else {"split": None}
    optional = [*(OPTIONAL if first else ()), *(("label", "labels") if split == "test" else ())]
    for key in filter(lambda key: not getattr(part, key) and key not in changes, optional):
        places = places_of(getattr(stated, key))
        found = tuple(place for place in places if find_column(table, place))
        if key in ("labels", "counts") and 0 < len(found) < len(places):
            raise UserError(f"{file} has only some of the columns in `{key}`. Give it all, or none.")
        for place in filter(lambda place: place not in found, places):
            notes += [f'{file} has no column "{place}", which `{key}` names.'] * (split != MUST_PASS)
            changes[key] = found if isinstance(getattr(stated, key), tuple) else None
    stated = stated.model_copy(update=changes)
    return _inherit_columns(first, table, stated, split) if first else stated


def _same_field(table: pd.DataFrame, name: str) -> str | None:
    """Return the column with this name, or else the one that differs from it by a tool's prefix."""
    alike = [column for column in table if casefold(field_name(column)) == casefold(field_name(name))]
    return find_column(table, name) or (alike[0] if len(alike) == 1 else None)


def _exported_columns(table: pd.DataFrame, part: Part, stated: Part, first: Roles | None) -> dict[str, Any]:
    """Translate the task's keys for a tool's export, which renames the fields and has answers of its own."""
    changes: dict[str, Any] = {}
    export, has_answers = describe(table), bool(questions_in(table))
    for key in filter(lambda key: getattr(stated, key) and not part.states(key), COLUMN_KEYS):
        places = places_of(value := getattr(stated, key))
        if first and has_answers and not all(isinstance(place, str) for place in places):
            places = places_of(getattr(first, key)) or places  # positions are those of the first table
        names = [find_column(table, place) for place in places]
        if key not in (*LABEL_KEYS, "annotator"):
            names = [
                name or _same_field(table, str(place)) for name, place in zip(names, places, strict=True)
            ]
        is_own = bool(export.text) if key == "text" else has_answers and key in (*LABEL_KEYS, "annotator")
        if is_own and not all(find_column(table, place) for place in places):
            changes[key] = Columns.model_fields[key].default
        elif names != [find_column(table, place) for place in places_of(value)]:
            kept = tuple(name or place for name, place in zip(names, places, strict=True))
            changes[key] = kept if isinstance(value, tuple) else kept[0]
    is_ours = any(casefold(name) == POST_FIELDS[-1] for name in export.text)
    if is_ours and not part.states_labels and export.questions[0] in table:
        # A flat export of suspects has their old labels too, under the name that the task gives.
        return changes | dict.fromkeys(LABEL_KEYS, ()) | {"label": export.questions[0]}
    return changes


def _inherit_columns(first: Roles, table: pd.DataFrame, stated: Part, split: str) -> Part:
    """Fill in the first table's columns, wherever nothing is stated and this table has them."""
    changes: dict[str, Any] = {}
    if not stated.text and not describe(table).text:
        texts = tuple(_same_field(table, name) for name in first.text)
        changes["text"] = texts if all(texts) else None
    if not stated.states("group"):
        changes["group"] = first.group and _same_field(table, first.group)
    if not stated.states("annotator") and first.annotator:
        changes["annotator"] = find_column(table, first.annotator)
    if not stated.states_labels:
        if first.votes and all(find_column(table, name) for name in first.votes):
            changes["votes"] = first.votes
        elif first.labels and all(find_column(table, name) for name in first.labels):
            changes["labels"] = first.labels
        elif label := first.label and find_column(table, first.label):
            changes["label"] = label
        elif split == "test":
            changes["label"] = familiar_label(table, first.unused)
    return stated.model_copy(update=changes)
