"""The tuning tables. Each is cut from a training file, with a part held out, so no test row is in any."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.bank.sources import Source, clinc, edos, goemotions, shared_task, suite, thinned
from study.data.splits.folding import with_folds
from study.data.splits.units import holdout_mask
from study.data.task import TaskData
from study.recipe.default import FOLDS
from study.text.copies import copy_numbers

HELD = 800  # rows, at most


class Cut(NamedTuple):
    source: Source
    rows: int  # to train on
    is_english: bool = True


CUTS = {
    "ethos-300": Cut(partial(suite, "ethos"), 300),
    "banking-460": Cut(partial(suite, "banking"), 460),
    "olid-a-500": Cut(partial(shared_task, "olid/a"), 500),
    "emotion-600": Cut(partial(suite, "emotion"), 600),
    "trac-eng-800": Cut(partial(shared_task, "trac2/eng/a"), 800),
    "clinc-900": Cut(clinc, 900),
    "edos-1000": Cut(edos, 1000),
    "emotion-2800": Cut(partial(suite, "emotion"), 2800),
    "goemotions-10000": Cut(goemotions, 10_000),
    "cold-600": Cut(partial(suite, "cold"), 600, False),
    "trac-hin-800": Cut(partial(shared_task, "trac2/hin/a"), 800, False),
    "germeval-1000": Cut(partial(suite, "germeval"), 1000, False),
    "trac-iben-1500": Cut(partial(shared_task, "trac2/iben/a"), 1500, False),
}
RARE = {
    "edos-3%": Cut(partial(thinned, edos, 0.03), 3000),
    "edos-10%": Cut(partial(thinned, edos, 0.1), 2000),
    "olid-a-2%": Cut(partial(thinned, partial(shared_task, "olid/a"), 0.02), 3000),
    "olid-a-7%": Cut(partial(thinned, partial(shared_task, "olid/a"), 0.07), 2000),
    "emotion-2%": Cut(partial(thinned, partial(suite, "emotion"), 0.02), 2000),
    "goemotions-20": Cut(partial(goemotions, 20), 3000),
    "cold-5%": Cut(partial(thinned, partial(suite, "cold"), 0.05), 900, False),
    "germeval-5%": Cut(partial(thinned, partial(suite, "germeval"), 0.05), 2000, False),
}
EVERY_CUT = CUTS | RARE


@cache
def tuning_table(name: str) -> TaskData:
    """Its `test` is the held-out part, which shares no copy or thread with the rest."""
    cut = EVERY_CUT[name]
    rows = cut.source().filter(["text", "label", "group"]).sample(frac=1, random_state=0, ignore_index=True)
    rows["id"] = rows.index.astype(str)
    aside = holdout_mask(rows, copy_numbers(list(rows["text"])), min(1 - cut.rows / len(rows), 0.4))
    train = with_folds(rows[~aside][: cut.rows].reset_index(drop=True), FOLDS)
    held = rows[aside & rows["label"].isin(train["label"])][:HELD]
    return TaskData({"train": train, "dev": train, "test": held}, tuple(np.unique(train["label"])))
