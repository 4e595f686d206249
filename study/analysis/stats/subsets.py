"""Scores of many random bags of every size, at the cost of one addition each.

The first k members of a random order are a random bag of size k, so one running sum serves all sizes.
Each order is also read backwards, which up to half the pool gives a second bag with no member in common.
"""

from typing import NamedTuple

import numpy as np

from study.analysis.stats.shortlist import Shortlist
from study.analysis.stats.totals import Totals
from study.core.metrics import Floats, Ints, Metric
from study.core.targets import target_of

BLOCK = 2**17  # numbers in the running sums, which with their addends should stay in the processor's cache


class Subsets(NamedTuple):
    scores: Floats  # (sizes, orders)
    flips: Floats  # (sizes up to half the pool, pairs of orders): the share of rows whose label differs


def random_orders(pool: int, subsets: int, rng: np.random.Generator) -> Ints:
    """Return member orders as (orders, pool). Each odd one is the one before it, reversed."""
    forwards = rng.permuted(np.tile(np.arange(pool), (-(-subsets // 2), 1)), axis=1)
    return np.stack([forwards, forwards[:, ::-1]], axis=1).reshape(-1, pool)


def score_subsets(bag: Floats, truth: Ints, metric: Metric, orders: Ints, largest: int) -> Subsets:
    """Score the soft votes of the first 1 to `largest` members of each order."""
    target = target_of(truth, bag.shape[-1])
    listed = Shortlist.of(bag, target)
    pool, rows, classes = listed.probabilities.shape
    planes = np.ascontiguousarray(listed.probabilities.swapaxes(1, 2), np.float32)  # (members, classes, rows)
    # A small pool has few orders, so each pair of them is scored once.
    distinct, places = np.unique(orders.reshape(-1, 2 * pool), axis=0, return_inverse=True)
    orders = distinct.reshape(-1, pool)
    scores = np.empty((largest, len(orders)))
    flips = np.empty((min(largest, pool // 2), len(orders) // 2))
    pairs = max(1, BLOCK // (2 * rows * classes))
    for start in range(0, len(orders) // 2, pairs):
        block = slice(2 * start, 2 * (start + pairs))
        sums = np.zeros((len(orders[block]), classes, rows), np.float32)
        for size, joining in enumerate(orders[block, :largest].T):
            sums += planes[joining]
            labels = listed.answers(listed.target.winners(sums, size + 1))
            scores[size, block] = Totals.of(target, truth, labels).f1(metric)
            if size < len(flips):
                flips[size, start : start + pairs] = (~target.agree(labels[::2], labels[1::2])).mean(-1)
    return Subsets(scores.reshape(largest, -1, 2)[:, places].reshape(largest, -1), flips[:, places])
