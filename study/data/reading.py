"""Reading a task's splits as its files hold them, before `load.prepare` drops or carves any row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.annotations import as_classes, as_sets, blank_label, has_multiple_labels
from study.data.annotators.votes import BY, aggregate_votes
from study.data.benchmarks import catalogue
from study.data.columns.posts import SINGLE_TEXT, has_text
from study.data.labels.cells import label_counts, names_in, rename_labels, set_cell
from study.data.labels.spellings import respell
from study.data.must_pass import MUST_PASS
from study.data.names import join_names, pluralize
from study.data.notes import WarningNote
from study.data.settings import Part, Source
from study.data.tables.table import read_table
from study.data.user_tables import REVIEWED, SPLIT, UserTableReader

PLACEHOLDERS = frozenset(
    {"-1", "-1.0", "-100", "?", "-", "na", "n/a", "nan", "null", "unlabelled", "unlabeled"}
)
FEW_UNTICKED = 0.1  # of the votes. More of them without a label are no slips


@dataclass
class RawSplits:
    """A task's raw splits, with what was learnt while reading them."""

    splits: dict[str, pd.DataFrame] = field(default_factory=dict)  # indexed by (file, row), for messages
    spellings: dict[str, str] = field(default_factory=dict)  # from each spelling to its label
    notes: list[str] = field(default_factory=list)
    multilabel: bool = False  # whether each post has a set of labels
    text_columns: tuple[str, ...] = SINGLE_TEXT
    has_generated_ids: bool = False  # whether any table's ids are row numbers
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the first table's, by their role


class Piece(NamedTuple):
    """One source's rows of a split."""

    name: str
    stated: Part
    rows: pd.DataFrame


def read_splits(
    source: Source, multilabel: bool | None = None, tables: Mapping[Path, pd.DataFrame] = {}
) -> RawSplits:
    """Read every split from the catalogue or the user's files, reusing any `tables` already read.

    Unless `multilabel` says, a task is multilabel if a key or its flags say so, or a row has two labels.
    """
    reading = RawSplits()
    if source.dataset:
        for split in catalogue.split_names(source.dataset):
            rows = catalogue.read_split(source.dataset, split)
            reading.splits[split] = _index_by_file(source.dataset, rows)
        return reading
    reader = UserTableReader(source, reading.notes, tables)
    joined = _training_pieces(source, reader)
    if multilabel is None and reader.doubts:  # a caller that states it has a model, whose classes are settled
        raise reader.doubts[0]
    train = _select_split(joined, "train")
    if not train:
        raise UserError(
            f"{joined[0].name} marks no row as train. Add some, or ignore the column with `split: null`."
        )
    if len(train) > 1:
        sizes = join_names(f"{piece.name} ({piece.rows.index.nunique():,} rows)" for piece in train)
        reading.notes.append(f"The training rows were joined from {sizes}.")
    found = any(
        piece.stated.states_multilabel or has_multiple_labels(piece.rows["label"]).any() for piece in train
    )
    reading.multilabel = found or reader.multilabel if multilabel is None else multilabel

    parts = {"train": None, "dev": source.dev, "test": source.test, MUST_PASS: source.must_pass}
    for split, part in parts.items():
        pieces = _select_split(joined, split)
        if part and pieces:
            raise UserError(
                f"{pieces[0].name} marks rows as {split}, and the task names a `{split}` file too.\n"
                "Remove that key, or ignore the column with `split: null`."
            )
        if pieces := [_read_piece(part, split, source, reader)] if part else pieces:
            labelled = [_normalize_labels(piece, split, reading) for piece in pieces]
            rows = _with_reviews(labelled, reading.notes)
            rows = _unify_spellings(rows, split, reading)
            reading.splits[split] = aggregate_votes(rows, reading.multilabel, reading.notes)
    if roles := reader.roles:
        reading.columns, reading.has_generated_ids = roles.by_role(), reader.has_generated_ids
        reading.text_columns = roles.text if len(roles.text) > 1 else SINGLE_TEXT
    return reading


def original_columns(source: Source) -> pd.DataFrame:
    """Return the training rows with all the columns that their files have, indexed by id."""
    pieces = _training_pieces(source, UserTableReader(source, []))
    originals = [
        read_table(stated.path, stated).loc[rows.index.get_level_values("row")] if stated.path else rows
        for _, stated, rows in pieces
    ]
    rows = pd.concat(piece.rows for piece in pieces)
    # Only a row that is left out may repeat an id, so the others go first.
    order = (~has_text(rows) | rows["label"].eq("")).argsort(kind="stable").to_numpy()
    used = pd.concat(originals).fillna("").set_axis(rows["id"]).iloc[order]
    return used[~used.index.duplicated()]


def _training_pieces(source: Source, tables: UserTableReader) -> list[Piece]:
    """Read each training source. Ids may clash, so a later source's are prefixed with its position."""
    first, *others = (_read_piece(part, "train", source, tables) for part in source.train)
    return [first] + [
        Piece(name, stated, rows.assign(id=rows["id"].where(rows["id"].eq(""), f"{position}:" + rows["id"])))
        for position, (name, stated, rows) in enumerate(others, 2)
    ]


def _read_piece(part: Part, split: str, source: Source, tables: UserTableReader) -> Piece:
    name = part.path.name if part.path else str(part.dataset)
    rows = tables.read(part.path, part, split) if part.path else catalogue.read_split(name, "train")
    return Piece(name, part.under(source), _index_by_file(name, rows))


def _index_by_file(file: str, rows: pd.DataFrame) -> pd.DataFrame:
    return pd.concat({file: rows}, names=["file", "row"]).fillna("")


def _select_split(pieces: list[Piece], split: str) -> list[Piece]:
    """Select the pieces' rows of one split. They are all train, unless a column says otherwise."""
    found = [
        Piece(name, stated, rows[rows[SPLIT].eq(split)].drop(columns=SPLIT) if SPLIT in rows else rows)
        for name, stated, rows in pieces
        if SPLIT in rows or split == "train"
    ]
    return [piece for piece in found if len(piece.rows)]


def _normalize_labels(piece: Piece, split: str, reading: RawSplits) -> pd.DataFrame:
    """Put a class or a set of labels in each cell. Test rows that hold only a placeholder get no labels."""
    name, stated, rows = piece
    if "label" not in rows:
        return rows
    cells = (as_sets if reading.multilabel else as_classes)(rows["label"])
    posted = cells[has_text(rows)]
    if split == "test":
        given = {casefold(label) for cell in posted.unique() for label in names_in(cell) or [cell]} - {""}
        if not given or (len(given) == 1 and given <= PLACEHOLDERS - set(map(casefold, reading.spellings))):
            return rows.drop(columns="label")
        if len(given) == 1 and given <= PLACEHOLDERS:
            reading.notes.append(
                WarningNote(f'Every test label is "{min(given)}". If that stands for none, empty the column.')
            )
    if BY in rows and not reading.multilabel and not stated.blank_label:
        _check_unticked(rows["label"], stated, name, reading.notes)
    blank = blank_label(posted, stated, name)
    blank = set_cell([blank]) if blank and reading.multilabel else blank
    return rows.assign(label=cells.mask(cells.str.strip().eq(""), blank))


def _check_unticked(votes: pd.Series, stated: Part, file: str, notes: list[str]) -> None:
    """Note the votes for no label, which only a multilabel task can count. Ask if they are many."""
    if not (count := int(votes.eq(set_cell([])).sum())):
        return
    fact = f"{file}: nothing was ticked in {count:,} of its {pluralize(len(votes), 'vote')}"
    if count > FEW_UNTICKED * len(votes) and not stated.states("blank_label"):
        raise UserError(
            f"{fact}, and no vote has several labels.\nIf that is a class, name it, as in "
            "`blank_label: fine`. Or else leave those votes out with `blank_label: null`."
        )
    notes.append(f"{fact}, which were left out.")


def _with_reviews(pieces: list[pd.DataFrame], notes: list[str]) -> pd.DataFrame:
    """Join a split's pieces. The last review of a suspect replaces the other rows of its post."""
    rows = pd.concat(pieces).fillna("")
    if REVIEWED not in rows:
        return rows
    positions = np.repeat(np.arange(1, len(pieces) + 1), list(map(len, pieces)))
    ranks = pd.Series(positions * (rows[REVIEWED].ne("") & rows["label"].ne("")).to_numpy())
    is_old = (ranks < ranks.groupby(rows["text"].to_numpy()).transform("max")).to_numpy()
    if count := rows.index[is_old & rows["label"].ne("")].nunique():
        notes.append(f"The reviews of suspects replace {pluralize(count, 'row')} with the same posts.")
    return rows[~is_old].drop(columns=REVIEWED)


def _unify_spellings(rows: pd.DataFrame, split: str, reading: RawSplits) -> pd.DataFrame:
    """Give each label one spelling. Train is read first, so its spellings win."""
    if "label" not in rows:
        return rows
    spellings = respell(label_counts(rows["label"]), reading.spellings)
    reading.spellings |= spellings
    if changed := [f'"{old}" as "{new}"' for old, new in sorted(spellings.items()) if old != new]:
        reading.notes.append(
            f"Labels in {split} that are only typed differently were read as one: {join_names(changed)}."
        )
    return rows.assign(label=rename_labels(rows["label"], spellings))
