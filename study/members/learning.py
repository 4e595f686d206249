"""The shares of its rows that a cheap head is fitted on again, for the learning curve."""

import numpy as np

from study.core.metrics import Ints

LEARNING = "dev_learning"  # the name of those heads' answers to dev, which are (rows, shares, classes)
SHARES = (0.125, 0.25, 0.5, 1.0)


def nested_parts(strata: Ints, seed: int) -> list[Ints]:
    """Return, for each of `SHARES`, the positions of a stratified sample that holds the one before."""
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    ranks = np.empty(len(strata), int)
    ranks[order] = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return [np.flatnonzero(ranks < share * np.bincount(strata)[strata]) for share in SHARES]
