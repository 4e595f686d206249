"""A task's splits as their files hold them, before any row is dropped or carved."""

from dataclasses import dataclass, field

import pandas as pd

from study.data.annotations import as_classes, as_sets, has_several
from study.data.benchmarks import catalogue
from study.data.label_sets import renamed, tally
from study.data.labels import respell
from study.data.names import listed
from study.data.own import OwnTables, has_text
from study.data.posts import ALONE
from study.data.settings import Part, Source
from study.data.tables.table import read_table


@dataclass
class Reading:
    splits: dict[str, pd.DataFrame] = field(default_factory=dict)  # indexed by (file, row), for messages
    spellings: dict[str, str] = field(default_factory=dict)  # the label that each one stands for
    notes: list[str] = field(default_factory=list)
    several: bool = False  # whether each post has a set of labels
    text_columns: tuple[str, ...] = ALONE
    numbered: bool = False  # whether any table's ids were made up


def read(source: Source, several: bool | None = None) -> Reading:
    """Unless `several` says, posts have sets of labels if a key says so or a training row has two."""
    reading = Reading()
    if source.dataset:
        for split in catalogue.split_names(source.dataset):
            reading.splits[split] = _joined([(source.dataset, catalogue.read_split(source.dataset, split))])
        return reading
    tables = OwnTables(source, reading.notes)
    for split, parts in (("train", source.train), ("dev", [source.dev]), ("test", [source.test])):
        if pieces := [_piece(part, split, tables) for part in parts if part]:
            rows = _joined(pieces)
            if split == "train":
                stated = any(part.under(source).states_several for part in source.train)
                reading.several = (
                    bool(stated or has_several(rows["label"]).any()) if several is None else several
                )
            reading.splits[split] = _respelt(rows, split, reading)
        if len(pieces) > 1:
            sizes = listed(f"{name} ({len(rows):,} rows)" for name, rows in pieces)
            reading.notes.append(f"The training rows were joined from {sizes}.")
    reading.text_columns, reading.numbered = tables.text_columns, tables.numbered
    return reading


def own_columns(source: Source) -> pd.DataFrame:
    """The training rows with all the columns that their files have, indexed by the rows' ids."""
    tables = OwnTables(source, [])
    pieces = [_piece(part, "train", tables) for part in source.train]
    own = [
        read_table(part.path, part.under(source)).loc[rows.index] if part.path else rows
        for part, (_, rows) in zip(source.train, pieces, strict=True)
    ]
    rows = _joined(pieces)
    used = pd.concat(own).fillna("").set_axis(rows["id"])[(has_text(rows) & rows["label"].ne("")).to_numpy()]
    return used[~used.index.duplicated()]


def _piece(part: Part, split: str, tables: OwnTables) -> tuple[str, pd.DataFrame]:
    if part.path:
        return part.path.name, tables.read(part.path, part, split)
    return str(part.dataset), catalogue.read_split(str(part.dataset), "train")


def _joined(pieces: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Sources number their rows independently, so ids after the first source's get its position."""
    frames = [
        rows.assign(id=rows["id"].where(rows["id"].eq("") | (position == 1), f"{position}:" + rows["id"]))
        for position, (_, rows) in enumerate(pieces, 1)
    ]
    return pd.concat(frames, keys=[name for name, _ in pieces], names=["file", "row"]).fillna("")


def _respelt(rows: pd.DataFrame, split: str, reading: Reading) -> pd.DataFrame:
    """With one spelling for each label. Train is read first, so its spellings win."""
    if "label" not in rows:
        return rows
    cells = (as_sets if reading.several else as_classes)(rows["label"])
    spellings = respell(tally(cells), reading.spellings)
    reading.spellings |= spellings
    if changed := [f'"{old}" as "{new}"' for old, new in sorted(spellings.items()) if old != new]:
        reading.notes.append(
            f"Labels in {split} that are only typed differently were read as one: {listed(changed)}."
        )
    rows = rows.assign(label=renamed(cells, spellings))
    return rows.drop(columns="label") if split == "test" and rows["label"].eq("").all() else rows
