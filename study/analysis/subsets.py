"""Scores of many random bags of every size, at the cost of one addition each.

The first k members of a random order are a random bag of size k, so one running sum serves all sizes.
Each order is also read backwards, which up to half the pool gives a second bag with no member in common.
"""

from typing import NamedTuple

import numpy as np

from study.core.metrics import Floats, Ints, Metric
from study.core.targets import target_of

BLOCK = 2**17  # numbers in the running sums, which with their addends should stay in the processor's cache


class Subsets(NamedTuple):
    scores: Floats  # (sizes, orders)
    flips: Floats  # (sizes up to half the pool, pairs of orders): the share of rows whose label differs


def random_orders(pool: int, subsets: int, rng: np.random.Generator) -> Ints:
    """(orders, pool), in which each odd order is the one before it, backwards."""
    forwards = rng.permuted(np.tile(np.arange(pool), (-(-subsets // 2), 1)), axis=1)
    return np.stack([forwards, forwards[:, ::-1]], axis=1).reshape(-1, pool)


def score_subsets(bag: Floats, truth: Ints, metric: Metric, orders: Ints, largest: int) -> Subsets:
    """Soft votes of the first 1 to `largest` members of each order."""
    pool, rows, classes = bag.shape
    planes = np.ascontiguousarray(bag.transpose(0, 2, 1), np.float32)  # (members, classes, rows)
    scores = np.empty((largest, len(orders)))
    flips = np.empty((min(largest, pool // 2), len(orders) // 2))
    target = target_of(truth, classes)
    pairs = max(1, BLOCK // (2 * rows * classes))
    for start in range(0, len(orders) // 2, pairs):
        block = slice(2 * start, 2 * (start + pairs))
        sums = np.zeros((len(orders[block]), classes, rows), np.float32)
        for size, joining in enumerate(orders[block, :largest].T):
            sums += planes[joining]
            labels = target.winners(sums, size + 1)
            scores[size, block] = target.f1(target.counts(truth, labels), metric)
            if size < len(flips):
                flips[size, start : start + pairs] = (~target.agree(labels[::2], labels[1::2])).mean(-1)
    return Subsets(scores, flips)
