"""Gold labels to score against: alone, or matched to predictions by id."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.annotations import (
    as_classes,
    as_sets,
    blank_label,
    has_multiple_labels,
    has_row_of_zeros,
    read_labels,
)
from study.data.annotators.votes import are_tied
from study.data.benchmarks.catalogue import read_split
from study.data.checks import check_kind, likely_separator
from study.data.columns.posts import columns_from_training, describe_columns, post_columns
from study.data.columns.roles import FreeColumns, label_keys
from study.data.labels.cells import is_set, label_counts, rename_labels, separator_for, set_cell
from study.data.labels.flags import read_flags
from study.data.labels.spellings import respell
from study.data.load import drop_unusable_rows
from study.data.names import join_names, pluralize
from study.data.reading import read_splits
from study.data.settings import DATASETS, LABEL_KEYS, Columns, Part, Source
from study.data.tables.columns import find_column, require_column
from study.data.tables.spreadsheet import unescape_formula
from study.data.tables.table import read_table
from study.data.tables.writing import PREDICTED
from study.data.task import OWN_ID


def labelled_rows(
    file: Path,
    stated: Columns,
    labels: Sequence[str],
    separator: str | None,
    inputs: Sequence[str],
    columns: Mapping[str, Sequence[str]] = {},
) -> tuple[pd.DataFrame, list[str]]:
    """Read the rows that have a post and a label as a model's training rows were, and return notes too."""
    table = read_table(file, stated)
    texts = post_columns(table, stated.text, file.name, inputs, columns)
    found: dict[str, Any] = {"text": tuple(texts), "group": None, "split": None}
    if not stated.states_labels:
        voted = {
            key: tuple(names)
            for key in ("votes", "counts")
            if (names := columns_from_training(table, columns, key))
        }
        if voted:
            found |= voted
        elif separator and all(find_column(table, name) for name in labels):
            found["labels"] = tuple(labels)
        elif names := columns_from_training(table, columns, "label"):
            found |= {"labels": tuple(names)} if names[1:] else {"label": names[0]}
    if not stated.states("annotator") and (names := columns_from_training(table, columns, "annotator")):
        found["annotator"] = names[0]
    if separator and not (stated.votes or "votes" in found):
        found |= label_keys(table, file.name, stated.model_copy(update=found), texts)
        found.setdefault("label_separator", stated.label_separator or separator)
    source = Source(train=(Part(path=file),)).model_copy(
        update={key: getattr(stated, key) for key in stated.model_fields_set} | found
    )
    reading = read_splits(source, bool(separator), {file.resolve(): table})
    rows = drop_unusable_rows(reading.splits["train"], "the scores", reading.notes)
    if (tied := are_tied(rows)).all():
        raise UserError(f"The votes tie on every post of {file.name}, so there is nothing to score against.")
    if tied.any():
        rows = rows[~tied]
        reading.notes.append(f"Left out of the scores: {pluralize(int(tied.sum()), 'post')} whose votes tie.")
    notes = [
        describe_columns(texts, [name for key in LABEL_KEYS for name in reading.columns.get(key, ())]),
        *reading.notes,
        *check_kind(label_counts(rows["label"]), file.name),
    ]
    if reading.has_generated_ids:
        rows = rows.assign(id=rows.get(OWN_ID, [f"row {row}" for _, row in rows.index]))
    return rows.reset_index(drop=True), notes


def matched_labels(gold: Path, predictions: Path, stated: Columns) -> tuple[pd.Series, pd.Series, list[str]]:
    """Return the gold and predicted labels of every gold row, spelt alike, and notes on what was left out.

    `gold` is a table, or a catalogue task, which stands for its test split.
    """
    notes: list[str] = []
    if gold.as_posix() in DATASETS:
        y_true, name = read_split(gold.as_posix(), "test").set_index("id")["label"], gold.as_posix()
    else:
        y_true, name = _labels_by_id(gold, _gold_settings(stated, predictions), False, notes), gold.name
    multilabel = any(map(is_set, y_true.unique()))
    separator = separator_for(label_counts(y_true), stated.label_separator) if multilabel else None
    y_pred = _labels_by_id(predictions, stated, True, notes, separator)
    if blank := int(y_true.eq("").sum()):
        notes.append(f"Left out: {pluralize(blank, 'row')} of {name} without a label.")
    if extra := len(y_pred.index.difference(y_true.index)):
        notes.append(f"Left out: {pluralize(extra, 'prediction')} with an id that {name} lacks.")
    y_true = y_true[y_true.ne("")]
    y_pred = y_pred.reindex(y_true.index, fill_value="")
    if y_true.empty:
        raise UserError(f"{name} has no labelled row. Name the column of labels with --label.")
    if len(missing := y_pred.index[y_pred.eq("")]):
        raise UserError(
            f"{predictions.name} has no prediction for {pluralize(len(missing), 'id')} of {name}: "
            f"{join_names(missing)}.\nPredict those rows too, or name the right column of ids with --id."
        )
    notes += check_kind(label_counts(y_true), name)
    spellings = respell(label_counts(y_true), {})
    y_true, y_pred = (
        rename_labels(y_true, spellings),
        rename_labels(y_pred, respell(label_counts(y_pred), spellings)),
    )
    if (unseen := set(label_counts(y_pred)) - set(label_counts(y_true))) and unseen == set(
        label_counts(y_pred)
    ):
        raise UserError(
            f"{predictions.name} has the labels {join_names(sorted(unseen))}, but {name} has "
            f"{join_names(sorted(label_counts(y_true)))}.\n"
            "Check that they are for the same task, or name the column with --label."
        )
    if unseen:
        notes.append(f"These predicted labels are not in {name}: {join_names(sorted(unseen))}.")
    return y_true, y_pred, notes


def _gold_settings(stated: Columns, predictions: Path) -> Columns:
    """Return the gold file's keys. Unasked, `a,b` is split only if the `p_` columns look multilabel."""
    table = _read(predictions, stated, True)
    shares = table[[name for name in table if name.replace(PREDICTED, "").startswith("p_")]]
    totals = shares.apply(pd.to_numeric, errors="coerce").sum(axis=1)
    are_labels = shares.shape[1] and (totals - 1).abs().max() > 0.05
    return stated if are_labels else stated.model_copy(update={"label_separator": stated.label_separator})


def _labels_by_id(
    path: Path, stated: Columns, predicted: bool, notes: list[str], separator: str | None = None
) -> pd.Series:
    """Read a file's labels by id. Either file may be escaped for spreadsheets, so that is undone in both."""
    table = _read(path, stated, predicted)
    notes += table.attrs["notes"]
    ids = _id_column(table, stated, path.name)
    if predicted:
        answers = [name for name in table if casefold(name).replace(PREDICTED, "") == "label"]
        label = answers[-1] if answers else stated.label and find_column(table, stated.label)
        label = label or FreeColumns(table, path.name, [ids]).label()[0] or "label"
        label = require_column(table, label, "label", path.name)
        unescaped = table.assign(**{label: table[label].map(_unescape)})
        labels = _predicted_labels(unescaped, label, path.name, notes, separator)
    else:
        inferred = stated.model_copy(update=label_keys(table, path.name, stated, [ids]))
        labels = _gold_labels(table, inferred, path.name, notes)
    keys, labels = (cells.str.strip().map(_unescape) for cells in (table[ids].loc[labels.index], labels))
    if len(bad := keys[keys.duplicated() | keys.eq("")]):
        fault = f'repeats the id "{bad.iloc[0]:.60}"' if bad.iloc[0] else "has no id"
        raise UserError(f"{path.name}, row {bad.index[0]} {fault}. Give each row an id of its own.")
    return labels.set_axis(keys)


def _gold_labels(table: pd.DataFrame, stated: Columns, file: str, notes: list[str]) -> pd.Series:
    if stated.labels:
        columns = [require_column(table, place, "labels", file) for place in stated.labels]
        return read_flags(table, columns, file)
    cells = read_labels(table, str(stated.label), file, notes, stated.label_separator)
    if stated.label_separator or has_multiple_labels(cells).any() or has_row_of_zeros(table[stated.label]):
        return as_sets(cells)
    cells = as_classes(cells, file)
    return cells.mask(cells.str.strip().eq(""), blank_label(cells, stated, file))


def _predicted_labels(
    table: pd.DataFrame, column: str, file: str, notes: list[str], separator: str | None
) -> pd.Series:
    """Read predicted labels. A set may have another separator than the gold file's, and may be empty."""
    if not separator:
        return as_classes(read_labels(table, column, file, notes), file)
    separator = likely_separator(label_counts(table[column].str.strip())) or separator
    return as_sets(read_labels(table, column, file, notes, separator)).replace("", set_cell([]))


def _unescape(cell: str) -> str:
    return cell if unescape_formula(cell) == cell else cell.lstrip("'")


def _read(path: Path, stated: Columns, predicted: bool) -> pd.DataFrame:
    """Read a table that may be bare `id,label` rows, as OffensEval's are. A label in row 1 shows that."""
    layout = Columns() if predicted else stated
    if layout.header is None:
        try:
            bare = read_table(path, layout.model_copy(update={"header": False}))
        except UserError:  # such as a title above the header, which the usual reading copes with
            return read_table(path, layout)
        if bare.shape[1] == 2 and len(bare) > 1 and bare.iloc[0, 1] in set(bare.iloc[1:, 1]) - {"", "label"}:
            return bare
    return read_table(path, layout)


def _id_column(table: pd.DataFrame, stated: Columns, file: str) -> str:
    if name := (stated.id and find_column(table, stated.id)) or find_column(table, "id"):
        return name
    if table.shape[1] == 2:
        return str(table.columns[0])
    raise UserError(
        f"{file} has no column of ids. Its columns are: {join_names(table.columns)}.\nName one with --id."
    )
