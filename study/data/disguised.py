"""Disguised copies of a few dev posts, which show how easily a system is fooled."""

import numpy as np
import pandas as pd

from study.data.task import TaskData
from study.text import pairs
from study.text.disguises import DISGUISES

DISGUISED = "disguised"  # the name of these rows, where a split's would stand
POSTS = 60
LONGEST = 300  # characters. A spaced post takes a token for each, and every member has to read it


def disguised_rows(data: TaskData) -> pd.DataFrame:
    """Return each copy with its dev row's columns, its `disguise` and that row's `place`."""
    dev = data.splits["dev"]
    order = np.random.RandomState(0).permutation(len(dev))
    places = np.sort(order[dev["text"].str.len().to_numpy()[order] <= LONGEST][:POSTS])
    rows, copies = dev.iloc[places].assign(place=places), []
    for name, disguise in DISGUISES.items():
        texts = [pairs.joined(*parts[:-1], disguise(parts[-1])) for parts in map(pairs.parts, rows["text"])]
        copy = rows.assign(text=pd.array(texts, str), id=rows["id"] + f" {name}", disguise=name)
        copies.append(copy[copy["text"].ne(rows["text"])])
    return pd.concat(copies, ignore_index=True)
