"""Evaluating a saved model on a user's file, which may be an audit or hold another system's answers."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.data.columns.audited import AuditColumns, audit_columns, counts_in
from study.data.columns.dates import in_periods, looks_like_dates, parse_dates
from study.data.columns.posts import columns_from_training
from study.data.labels.mapping import LEFT_OUT, LabelMap
from study.data.names import join_names, join_quoted, pluralize
from study.data.scoring import answers_by_id, labelled_rows, without_columns
from study.data.settings import Columns
from study.data.tables.columns import find_column, require_column
from study.data.tables.table import read_table
from study.data.task import SLICE
from study.monitoring.audit import audit
from study.monitoring.other_system import OtherSystem
from study.monitoring.scoring import evaluate
from study.serving.ensemble import Ensemble, Manifest


@dataclass(frozen=True)
class Against:
    """Where another system's answers are, and how to read them."""

    place: str  # a column of the table, or else a file
    column: str | int | None = None  # of that file
    label_map: LabelMap = field(default_factory=dict)
    threshold: float | None = None
    blank: str | None = None


def evaluate_file(
    model: Ensemble,
    file: Path,
    stated: Columns,
    positive: str | None = None,
    against: Ensemble | Against | None = None,
    period: str | None = None,
    date_order: str | None = None,
) -> Json:
    """Score a model on a labelled table, or check its promise if the table is an audit."""
    table, shape, label_map = read_table(file, stated), model.manifest, stated.label_map or {}
    if (marks := audit_columns(table)) and against:
        raise UserError(
            f"{file.name} is an audit, whose posts are those that one model was sure of, so it would favour "
            "that model.\nCompare the two on a sample of all the posts."
        )
    column = _column_of(against, table, file.name) if isinstance(against, Against) else None
    reserved = [name for name in (column, *(marks or ())) if name]
    dropping = {label: classes for label, classes in label_map.items() if classes == LEFT_OUT} or None
    shown, keys = without_columns(
        table, stated.model_copy(update={"label_map": dropping}), reserved, file.name
    )
    if isinstance(against, Ensemble) and not stated.text:
        _check_same_column(shown, shape, against.manifest, file.name)
    rows, notes = labelled_rows(
        file, keys, shape.labels, shape.separator, shape.text_columns, shape.columns, shown
    )
    rows = rows.assign(**_slices(table, stated, file.name, rows.index, period, date_order))
    if marks:
        drawn_from = _drawn_from(table, marks, rows.index, file.name, notes)
        recorded = table[marks.answer].loc[rows.index] if marks.answer else None
        results = audit(model, rows, recorded, drawn_from, label_map, positive)
    elif isinstance(against, Against):
        if column:
            cells, source = table[[column]], f'the column "{column}"'
        else:
            labels, other = shape.labels if shape.separator else (), Path(against.place)
            cells = answers_by_id(
                other, against.column, labels, table.loc[rows.index], stated, file.name, notes
            )
            source = f"{join_quoted(cells)} of {other.name}"
            notes.append(f"The other system's answers are in {source}.")
        system = OtherSystem(cells, source, against.label_map, against.threshold, against.blank)
        results = evaluate(model, rows, label_map, positive, system)
    else:
        results = evaluate(model, rows, label_map, positive, against)
    return results | {"file": file.name, "notes": notes + results["notes"]}


def _column_of(against: Against, table: pd.DataFrame, file: str) -> str | None:
    """Return the table's column that has the other system's answers, or None if a file has them."""
    place = against.place
    column = find_column(table, int(place) if place.isdecimal() and int(place) else place)
    if not column and not Path(place).is_file():
        raise UserError(
            f"--against: {place} is not an exported model, a file or a column of {file}. "
            f"Its columns are: {join_names(table)}."
        )
    if column and against.column:
        raise UserError(f'"{column}" is a column of {file}, and --against-column is for a file. Remove it.')
    return column


def _slices(
    table: pd.DataFrame, stated: Columns, file: str, rows: pd.Index, period: str | None, order: str | None
) -> dict[str, pd.Series]:
    """Return the rows' slices. Dates are parsed by the whole column, and grouped into periods."""
    found, has_dates = {}, False
    for place in stated.slices:
        cells = table[name := require_column(table, place, "slices", file)].str.strip()
        if looks_like_dates(cells, name):
            cells, has_dates = in_periods(parse_dates(cells, name, file, order).loc[rows], period), True
        found[f"{SLICE}{place if isinstance(place, str) else name}"] = cells.loc[rows]
    if (period or order) and not has_dates:
        raise UserError(
            f"--{'period' if period else 'date-order'} is for a column of dates, and --slices names none. "
            'A column of Unix times needs a name such as "date" or "created".'
        )
    return found


def _drawn_from(table: pd.DataFrame, marks: AuditColumns, rows: pd.Index, file: str, notes: list[str]) -> int:
    """Return how many automatic answers the rows stand for, and note what may bias them."""
    counts = counts_in(table[marks.drawn_from])
    if len(others := rows[counts.loc[rows].isna()]):
        raise UserError(
            f'{file} mixes an audit with other rows: row {others[0]} is blank under "{marks.drawn_from}".\n'
            "Evaluate the audit's rows alone, or remove that column to score them all as one table."
        )
    if len(rows) < counts.count():
        notes.append("The sample is random only if any rows left out were not the hard ones.")
    if len(sizes := counts.loc[rows].unique()) > 1:
        notes.append(f"The file joins {pluralize(len(sizes), 'audit')}, and each of their rows counts alike.")
    return int(sizes.sum())


def _check_same_column(table: pd.DataFrame, ours: Manifest, theirs: Manifest, file: str) -> None:
    one, other = (columns_from_training(table, manifest.columns, "text") for manifest in (ours, theirs))
    if one and other and one != other:
        raise UserError(
            f"The two models were trained on other columns of {file}: "
            f"{join_names(one)} and {join_names(other)}.\n"
            f"Score them apart, or give both the same one, as in `text: {one[-1]}`."
        )
