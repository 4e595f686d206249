"""Gold labels to score against: alone, or matched by id to predictions or another system's answers."""

from collections.abc import Collection, Mapping, Sequence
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
from study.data.columns.contents import Contents
from study.data.columns.posts import columns_from_training, describe_columns, post_columns
from study.data.columns.roles import SAMPLE, FreeColumns, label_keys
from study.data.labels.cells import is_set, label_counts, rename_labels, separator_for, set_cell
from study.data.labels.flags import read_flags
from study.data.labels.spellings import respell
from study.data.load import drop_unusable_rows
from study.data.names import is_id, join_names, pluralize
from study.data.reading import read_splits
from study.data.settings import COLUMN_KEYS, DATASETS, LABEL_KEYS, Columns, Part, Source
from study.data.tables.columns import find_column, place_to_type, places_of, require_column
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
    table: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Read the rows that have a post and a label as a model's training rows were, and return notes too.

    They are indexed by their numbers in the file. `table` is that file, if it has been read.
    """
    table = read_table(file, stated) if table is None else table
    texts = post_columns(table, stated.text, file.name, inputs, columns)
    found: dict[str, Any] = {"text": tuple(texts), "group": None, "split": None, "date": None}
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
    return rows.droplevel("file"), notes


def without_columns(
    table: pd.DataFrame, stated: Columns, answers: Collection[str], file: str
) -> tuple[pd.DataFrame, Columns]:
    """Remove columns of a system's answers, so that they get no role. Stated positions become names."""
    named: dict[str, Any] = {}
    for key in COLUMN_KEYS:
        if places := getattr(stated, key):
            names = {place: require_column(table, place, key, file) for place in places_of(places)}
            if key != "slices" and (taken := [name for name in names.values() if name in answers]):
                raise UserError(
                    f"{file}: \"{taken[0]}\" holds a system's answers, so --{key} can't name it. "
                    "Name another column."
                )
            kept = tuple(
                at if isinstance(at, str) else name for at, name in names.items() if name not in answers
            )
            named[key] = kept if isinstance(places, tuple) else kept[0]
    return table.drop(columns=list(answers)), stated.model_copy(update=named)


def answers_by_id(
    path: Path,
    column: str | int | None,
    labels: Sequence[str],
    gold: pd.DataFrame,
    stated: Columns,
    file: str,
    notes: list[str],
) -> pd.DataFrame:
    """Return a file's answers to the rows of `gold`, with a blank where it has none.

    They are in one column, or in one for each of the `labels` of a multilabel task.
    """
    table = _read(path, stated, True)
    ids = _id_column(gold, stated, file, table.columns)
    own_ids = _id_column(table, stated.model_copy(update={"id": ids}), path.name)
    keys, table = _keys(gold[ids], file), table.set_axis(_keys(table[own_ids], path.name))
    if not (known := keys.isin(table.index)).any():
        raise UserError(
            f'No id under "{ids}" in {file} is under "{own_ids}" in {path.name}.\n'
            "Give the two columns of ids one name, and name it with --id."
        )
    notes += [
        *table.attrs["notes"],
        f'{path.name} was matched by "{own_ids}" to {pluralize(known.sum(), "row")}.',
    ]
    matched = table.reindex(keys, fill_value="").set_axis(gold.index)
    if column:
        return matched[[require_column(table, column, "against_column", path.name)]]
    # Columns that were only passed through may hold the posts, and their true labels.
    copies = [name for name in table if name in gold and matched[name][known].equals(gold[name][known])]
    found = [name for name in table if name not in (own_ids, *copies)] or [
        name for name in copies if name != own_ids
    ]
    each = [find_column(table[found], label) or "" for label in labels]
    if (answers := _answer_columns(found)[-1:]) or (each[1:] and all(each)):
        return matched[answers or each]
    short = [name for name in found if not Contents(table[name][:SAMPLE]).has_sentences and not is_id(name)]
    if len(short or found) != 1:
        choices = " or ".join(f"`against_column: {place_to_type(name, list(table))}`" for name in short[:5])
        raise UserError(
            f"Which column of {path.name} has the other system's answers? Its columns are: "
            f"{join_names(table)}.\nChoose with {choices or '`against_column: NAME`'}."
        )
    return matched[short or found]


def matched_labels(gold: Path, predictions: Path, stated: Columns) -> tuple[pd.Series, pd.Series, list[str]]:
    """Return the gold and predicted labels of every gold row, spelt alike, and notes on what was left out.

    `gold` is a table, or a catalogue task, which stands for its test split.
    """
    notes: list[str] = []
    answers = _read(predictions, stated, True)
    if gold.as_posix() in DATASETS:
        y_true, name = read_split(gold.as_posix(), "test").set_index("id")["label"], gold.as_posix()
        ids = stated.id
    else:
        table, name = _read(gold, stated, False), gold.name
        ids = _id_column(table, stated, name, answers.columns)
        inferred = _gold_settings(stated, answers)
        inferred = inferred.model_copy(update=label_keys(table, name, inferred, [ids]))
        notes += table.attrs["notes"]
        y_true = _by_id(_gold_labels(table, inferred, name, notes), table[ids], name)
    multilabel = any(map(is_set, y_true.unique()))
    separator = separator_for(label_counts(y_true), stated.label_separator) if multilabel else None
    like_gold = stated.model_copy(update={"id": stated.id or ids})
    y_pred = _predictions_by_id(answers, like_gold, predictions.name, notes, separator)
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


def _gold_settings(stated: Columns, table: pd.DataFrame) -> Columns:
    """Return the gold file's keys. Unasked, `a,b` is split only if the predictions' `p_` look multilabel."""
    shares = table[[name for name in table if name.replace(PREDICTED, "").startswith("p_")]]
    totals = shares.apply(pd.to_numeric, errors="coerce").sum(axis=1)
    are_labels = shares.shape[1] and (totals - 1).abs().max() > 0.05
    return stated if are_labels else stated.model_copy(update={"label_separator": stated.label_separator})


def _predictions_by_id(
    table: pd.DataFrame, stated: Columns, file: str, notes: list[str], separator: str | None
) -> pd.Series:
    notes += table.attrs["notes"]
    ids, answers = _id_column(table, stated, file), _answer_columns(table.columns)
    label = answers[-1] if answers else stated.label and find_column(table, stated.label)
    label = require_column(
        table, label or FreeColumns(table, file, [ids]).label()[0] or "label", "label", file
    )
    unescaped = table.assign(**{label: table[label].map(_unescape)})
    return _by_id(predicted_labels(unescaped, label, file, notes, separator), table[ids], file)


def _answer_columns(names: Collection[str]) -> list[str]:
    """Return the columns that are named as `study predict` names its labels."""
    return [name for name in names if casefold(name).replace(PREDICTED, "") == "label"]


def _by_id(labels: pd.Series, ids: pd.Series, file: str) -> pd.Series:
    """Index labels by id. Either file may be escaped for spreadsheets, so that is undone in both."""
    return labels.str.strip().map(_unescape).set_axis(_keys(ids.loc[labels.index], file))


def _keys(ids: pd.Series, file: str) -> pd.Series:
    keys = ids.str.strip().map(_unescape)
    if len(bad := keys[keys.duplicated() | keys.eq("")]):
        fault = f'repeats the id "{bad.iloc[0]:.60}"' if bad.iloc[0] else "has no id"
        raise UserError(f"{file}, row {bad.index[0]} {fault}. Give each row an id of its own.")
    return keys


def _gold_labels(table: pd.DataFrame, stated: Columns, file: str, notes: list[str]) -> pd.Series:
    if stated.labels:
        columns = [require_column(table, place, "labels", file) for place in stated.labels]
        return read_flags(table, columns, file)
    cells = read_labels(table, str(stated.label), file, notes, stated.label_separator)
    if stated.label_separator or has_multiple_labels(cells).any() or has_row_of_zeros(table[stated.label]):
        return as_sets(cells)
    cells = as_classes(cells, file)
    return cells.mask(cells.str.strip().eq(""), blank_label(cells, stated, file))


def predicted_labels(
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


def _id_column(table: pd.DataFrame, stated: Columns, file: str, others: Collection[str] = ()) -> str:
    """Find the ids as a task does. One that the other file has too comes first, so that the two match."""
    if name := stated.id and find_column(table, stated.id):
        return name
    alike = {*map(casefold, others), "id"}
    for taken in ([name for name in table if casefold(name) not in alike], []):
        if name := FreeColumns(table, file, taken).id(table.columns, None):
            return name
    if name := find_column(table, "id"):  # whose repeat or gap is named later
        return name
    if table.shape[1] == 2:
        return str(table.columns[0])
    raise UserError(
        f"{file} has no column of ids. Its columns are: {join_names(table.columns)}.\nName one with --id."
    )
