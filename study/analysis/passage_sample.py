"""The dev and test posts whose passages every member answers, to show how often the check asks for review.

Answering the passages of every post would more than double the time that a frozen encoder takes.
"""

import numpy as np
import pandas as pd

from study.core.metrics import Ints
from study.data.task import TaskData
from study.ensembles.passage_check import PassageCheck

# By split, the name of its sample's passages in a member's record. Other passages would need another name.
PASSAGES = {"dev": "dev_passages", "test": "test_passages"}
MOST_POSTS = {"dev": 300, "test": 500}
MOST_CHARACTERS, FEWEST_POSTS = 100_000, 50


def sampled_rows(data: TaskData, split: str) -> Ints:
    """Draw the positions of the sample's posts in their split."""
    texts = data.splits[split]["text"]
    order = np.random.RandomState(0).permutation(len(texts))[: MOST_POSTS[split]]
    affordable = int((texts.iloc[order].str.len().cumsum() <= MOST_CHARACTERS).sum())
    return np.sort(order[: max(affordable, FEWEST_POSTS)])


def passage_rows(check: PassageCheck, data: TaskData, split: str) -> pd.DataFrame:
    """Return each passage of the sample with its post's columns, and that post's `place` in the split."""

    def build() -> pd.DataFrame:
        rows, places = data.splits[split], sampled_rows(data, split)
        texts, owners = check.split(rows["text"].iloc[places].tolist())
        return rows.iloc[places[owners]].assign(text=pd.array(texts, str), place=places[owners])

    return data.once((split, check), build)
