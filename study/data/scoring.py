"""Gold labels to score against: alone, or matched to predictions by id."""

from pathlib import Path

import pandas as pd

from study.core.errors import UserError
from study.data.annotations import read_labels
from study.data.benchmarks.catalogue import read_split
from study.data.checks import check_kind
from study.data.labels import respell
from study.data.load import usable
from study.data.names import counted, fold, listed
from study.data.reading import read
from study.data.settings import DATASETS, Columns, Part, Source
from study.data.tables.columns import find_column, infer_label, require_column
from study.data.tables.spreadsheet import restored
from study.data.tables.table import read_table
from study.data.tables.writing import PREDICTED


def labelled_rows(file: Path, stated: Columns) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have a post and a label, read as a task's training rows are, and notes on them."""
    source = Source(train=(Part(path=file),))
    reading = read(source.model_copy(update=dict(stated)))
    rows = usable(reading.splits["train"], "the scores", reading.notes)
    notes = reading.notes + check_kind(rows["label"].value_counts().to_dict(), file.name)
    return rows.reset_index(drop=True), notes


def matched_labels(gold: Path, predictions: Path, stated: Columns) -> tuple[pd.Series, pd.Series, list[str]]:
    """The gold and predicted labels of every gold row, spelt alike, and notes on what was left out.

    `gold` is a table, or a catalogue task, which stands for its test split.
    """
    notes: list[str] = []
    if gold.as_posix() in DATASETS:
        truth, name = read_split(gold.as_posix(), "test").set_index("id")["label"], gold.as_posix()
    else:
        truth, name = _labels(gold, stated, False, notes), gold.name
    guesses = _labels(predictions, stated, True, notes)
    if blank := int(truth.eq("").sum()):
        notes.append(f"Left out: {counted(blank, 'row')} of {name} without a label.")
    if extra := len(guesses.index.difference(truth.index)):
        notes.append(f"Left out: {counted(extra, 'prediction')} with an id that {name} lacks.")
    truth = truth[truth.ne("")]
    guesses = guesses.reindex(truth.index, fill_value="")
    if truth.empty:
        raise UserError(f"{name} has no labelled row. Name the column of labels with --label.")
    if len(missing := guesses.index[guesses.eq("")]):
        raise UserError(
            f"{predictions.name} has no prediction for {counted(len(missing), 'id')} of {name}: "
            f"{listed(missing)}.\nPredict those rows too, or name the right column of ids with --id."
        )
    notes += check_kind(truth.value_counts().to_dict(), name)
    spellings = respell(truth.value_counts().to_dict(), {})
    truth, guesses = truth.map(spellings), guesses.map(respell(guesses.value_counts().to_dict(), spellings))
    if not (strange := set(guesses) - set(truth)) < set(guesses):
        raise UserError(
            f"{predictions.name} has the labels {listed(sorted(strange))}, but {name} has "
            f"{listed(sorted(set(truth)))}.\n"
            "Check that they are for the same task, or name the column with --label."
        )
    if strange:
        notes.append(f"These predicted labels are not in {name}: {listed(sorted(strange))}.")
    return truth, guesses, notes


def _labels(path: Path, stated: Columns, predicted: bool, notes: list[str]) -> pd.Series:
    """By id. Either file may have been defused for spreadsheets, so no id or label is."""
    table = _read(path, stated, predicted)
    notes += table.attrs["notes"]
    ids = _id_column(table, stated, path.name)
    if predicted:
        answers = [name for name in table if fold(name).replace(PREDICTED, "") == "label"]
        label = answers[-1] if answers else stated.label and find_column(table, stated.label)
    else:
        label = stated.label and require_column(table, stated.label, "label", path.name)
    label = label or infer_label(table, path.name, [ids])
    labels = read_labels(table, label, path.name, notes)
    keys, labels = (cells.str.strip().map(_bare) for cells in (table[ids].loc[labels.index], labels))
    if len(bad := keys[keys.duplicated() | keys.eq("")]):
        fault = f'repeats the id "{bad.iloc[0]:.60}"' if bad.iloc[0] else "has no id"
        raise UserError(f"{path.name}, row {bad.index[0]} {fault}. Give each row an id of its own.")
    return labels.set_axis(keys)


def _bare(cell: str) -> str:
    return cell if restored(cell) == cell else cell.lstrip("'")


def _read(path: Path, stated: Columns, predicted: bool) -> pd.DataFrame:
    """OffensEval's files are bare `id,label` rows. A label in the first row gives that away."""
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
        f"{file} has no column of ids. Its columns are: {listed(table.columns)}.\nName one with --id."
    )
