"""The bank's tables. Each is cut once and its row numbers are kept, so that later code sees the same rows."""

from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.bank import sources
from benchmarks.bank.sources import Source, shared_task, suite, tuning
from study.core.hashing import digest
from study.data.benchmarks.catalogue import read_split
from study.data.splits.folding import with_folds
from study.data.splits.units import holdout_mask
from study.data.task import FOLD, TaskData
from study.recipe.default import is_one_fold_enough
from study.recipe.encoders import ENCODERS
from study.recipe.facts import TableFacts
from study.text.copies import copy_numbers

FOLDER = Path(__file__).parent / "answers"
FOLDS, MOST_HELD = 4, 1000
THINNING = 4  # a shift of class shares keeps one in so many held-out rows of the commonest class


class Table(NamedTuple):
    source: Source
    rows: int  # to train on
    language: str = "en"
    shift: Literal["thread", "source", "shares"] | None = None  # what sets the held-out rows apart
    held_sources: tuple[str, ...] = ()

    @property
    def recipe_language(self) -> str | None:
        return self.language if self.language in ENCODERS else None


def _trac2(task: str) -> pd.DataFrame:
    """Return the training rows, less those whose text is also in the shared task's test file."""
    rows, test = shared_task(f"trac2/{task}"), read_split(f"trac2/{task}", "test")
    return rows[~rows["text"].str.lower().str.strip().isin(test["text"].str.lower().str.strip())]


TABLES = {
    "ethos-300": Table(partial(suite, "ethos"), 300),
    "banking-460": Table(partial(suite, "banking"), 460),
    "olid-a-500": Table(partial(shared_task, "olid/a"), 500),
    "clinc-500": Table(partial(sources.clinc, 50), 500),
    "emotion-600": Table(partial(suite, "emotion"), 600),
    "feminist-660": Table(partial(tuning, "feminist"), 660, "en", "source", ("test",)),
    "dreaddit-1000": Table(partial(tuning, "dreaddit"), 1000),
    "edos-1000": Table(sources.edos, 1000),
    "convabuse-1000": Table(sources.convabuse, 1000, "en", "source", ("CarbonBot",)),
    "trac-eng-b-1200": Table(partial(_trac2, "eng/b"), 1200, "en", "thread"),
    "airline-1500": Table(sources.airline, 1500, "en", "source", ("Delta", "Virgin America")),
    "hateval-2000": Table(partial(tuning, "hateval"), 2000, "en", "source", ("test",)),
    "trac-eng-a-2000": Table(partial(_trac2, "eng/a"), 2000, "en", "thread"),
    "emotion-2600": Table(partial(suite, "emotion"), 2600),
    "edos-rare-3000": Table(partial(sources.thinned, sources.edos, 0.06), 3000),
    "olid-a-4000": Table(partial(shared_task, "olid/a"), 4000, "en", "shares"),
    "goemotions-10000": Table(sources.goemotions, 10_000),
    "cold-600": Table(partial(suite, "cold"), 600, "zh"),
    "trac-hin-b-800": Table(partial(_trac2, "hin/b"), 800, "hi", "thread"),
    "germeval-1000": Table(partial(suite, "germeval"), 1000, "de"),
    "cold-1200": Table(partial(suite, "cold"), 1200, "zh", "shares"),
    "trac-hin-a-1500": Table(partial(_trac2, "hin/a"), 1500, "hi", "thread"),
    "trac-iben-a-1500": Table(partial(_trac2, "iben/a"), 1500, "bn", "thread"),
    "greek-2000": Table(partial(tuning, "greek"), 2000, "el"),
    "turkish-3000": Table(partial(tuning, "turkish"), 3000, "tr"),
    "germeval-3000": Table(partial(suite, "germeval"), 3000, "de", "shares"),
}


@cache
def bank_table(name: str) -> TaskData:
    """Load a table, whose `test` is its held-out part and whose `dev` is its training rows in folds."""
    rows, file = TABLES[name].source().reset_index(drop=True), FOLDER / name / "rows.npz"
    rows["id"], contents = rows.index.astype(str), digest(list(rows["text"]), list(rows["label"]))
    if not file.exists():
        train, held = _cut(TABLES[name], rows)
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(file, train=train.index, folds=train[FOLD], held=held.index, contents=contents)
    kept, rows = np.load(file), rows.filter(["id", "text", "label", "group"])
    if kept["contents"] != contents:
        raise SystemExit(f"The file that {name} was cut from has changed, so its answers no longer fit it.")
    train, held = (rows.iloc[kept[part]].reset_index(drop=True) for part in ("train", "held"))
    train[FOLD] = kept["folds"]
    return TaskData({"train": train, "dev": train, "test": held}, tuple(np.unique(train["label"])))


@cache
def has_one_fold(name: str) -> bool:
    """Return whether the recipe would take one fold of a table as dev."""
    rows = bank_table(name).splits["train"]
    classes, groups = (rows.get(key, rows["id"]).value_counts(normalize=True) for key in ("label", "group"))
    facts = TableFacts(len(rows), 0, None, classes=len(classes), rarest_share=classes.min())
    return is_one_fold_enough(facts._replace(largest_group_share=groups.max()))


def _cut(table: Table, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Choose the training rows and the held-out ones, which share no copy of a post."""
    rows = rows.sample(frac=1, random_state=0)
    copies = copy_numbers(list(rows["text"]))
    if table.held_sources:
        aside = rows["source"].isin(table.held_sources).to_numpy()
    else:
        aside = holdout_mask(rows.reset_index(drop=True), copies, min(1 - table.rows / len(rows), 0.4))
    train = with_folds(rows[~aside][: table.rows], FOLDS)
    held = rows[aside & rows["label"].isin(train["label"]) & ~np.isin(copies, copies[~aside][: table.rows])]
    if table.shift == "shares":
        held = held[held["label"].ne(train["label"].mode()[0]) | (np.arange(len(held)) % THINNING == 0)]
    return train, held[:MOST_HELD]
