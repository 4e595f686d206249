"""The tuning tables. Each is cut from a training file, with a part held out, so no test row is in any."""

import json
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.tables import read_text_table, table_folder
from study.data.benchmarks.catalogue import read_split
from study.data.copies import copy_numbers
from study.data.folding import with_folds
from study.data.task import TaskData
from study.data.units import carved
from study.recipe.default import FOLDS

HELD = 800  # rows, at most
EMOTIONS = 8  # the commonest of GoEmotions


def _file(name: str) -> Path:
    return Path(os.environ["STUDY_DATA_DIR"], name)


def _suite(name: str) -> pd.DataFrame:
    return read_text_table(table_folder(name) / "train.csv")


def _shared_task(dataset: str) -> pd.DataFrame:
    return read_split(dataset, "train")


def _edos() -> pd.DataFrame:
    rows = read_text_table(_file("edos/edos_labelled_aggregated.csv"))
    return rows[rows["split"] == "train"].rename(columns={"label_sexist": "label"})


def _clinc() -> pd.DataFrame:
    return pd.DataFrame(
        json.loads(_file("clinc/data_full.json").read_bytes())["train"], None, ["text", "label"]
    )


def _goemotions(classes: int = EMOTIONS) -> pd.DataFrame:
    """The posts that have one label, of the commonest."""
    rows = pd.read_csv(_file("goemotions/train.tsv"), sep="\t", names=["text", "label", "id"], dtype=str)
    rows = rows[~rows["label"].str.contains(",")]
    return rows[rows["label"].isin(rows["label"].value_counts().index[:classes])]


def _thinned(source: Callable[[], pd.DataFrame], share: float) -> pd.DataFrame:
    """With its rarest class cut to that share of the rows."""
    rows = source()
    is_rare = rows["label"] == rows["label"].value_counts().idxmin()
    kept = round((~is_rare).sum() * share / (1 - share))
    return pd.concat([rows[~is_rare], rows[is_rare].sample(kept, random_state=0)])


class Cut(NamedTuple):
    source: Callable[[], pd.DataFrame]
    rows: int  # to train on
    is_english: bool = True


CUTS = {
    "ethos-300": Cut(partial(_suite, "ethos"), 300),
    "banking-460": Cut(partial(_suite, "banking"), 460),
    "olid-a-500": Cut(partial(_shared_task, "olid/a"), 500),
    "emotion-600": Cut(partial(_suite, "emotion"), 600),
    "trac-eng-800": Cut(partial(_shared_task, "trac2/eng/a"), 800),
    "clinc-900": Cut(_clinc, 900),
    "edos-1000": Cut(_edos, 1000),
    "emotion-2800": Cut(partial(_suite, "emotion"), 2800),
    "goemotions-10000": Cut(_goemotions, 10_000),
    "cold-600": Cut(partial(_suite, "cold"), 600, False),
    "trac-hin-800": Cut(partial(_shared_task, "trac2/hin/a"), 800, False),
    "germeval-1000": Cut(partial(_suite, "germeval"), 1000, False),
    "trac-iben-1500": Cut(partial(_shared_task, "trac2/iben/a"), 1500, False),
}
RARE = {
    "edos-3%": Cut(partial(_thinned, _edos, 0.03), 3000),
    "edos-10%": Cut(partial(_thinned, _edos, 0.1), 2000),
    "olid-a-2%": Cut(partial(_thinned, partial(_shared_task, "olid/a"), 0.02), 3000),
    "olid-a-7%": Cut(partial(_thinned, partial(_shared_task, "olid/a"), 0.07), 2000),
    "emotion-2%": Cut(partial(_thinned, partial(_suite, "emotion"), 0.02), 2000),
    "goemotions-20": Cut(partial(_goemotions, 20), 3000),
    "cold-5%": Cut(partial(_thinned, partial(_suite, "cold"), 0.05), 900, False),
    "germeval-5%": Cut(partial(_thinned, partial(_suite, "germeval"), 0.05), 2000, False),
}
EVERY_CUT = CUTS | RARE


@cache
def tuning_table(name: str) -> TaskData:
    """Its `test` is the held-out part, which shares no copy or thread with the rest."""
    cut = EVERY_CUT[name]
    rows = cut.source().filter(["text", "label", "group"]).sample(frac=1, random_state=0, ignore_index=True)
    rows["id"] = rows.index.astype(str)
    aside = carved(rows, copy_numbers(list(rows["text"])), min(1 - cut.rows / len(rows), 0.4))
    train = with_folds(rows[~aside][: cut.rows].reset_index(drop=True), FOLDS)
    held = rows[aside & rows["label"].isin(train["label"])][:HELD]
    return TaskData({"train": train, "dev": train, "test": held}, tuple(np.unique(train["label"])))
