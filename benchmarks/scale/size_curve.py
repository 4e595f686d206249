"""Time the bagging paper's size experiment against a loop over scikit-learn's `f1_score`."""

import json
import time

import numpy as np
from sklearn.metrics import f1_score

from study.analysis.stats.subsets import random_orders, score_subsets
from study.core.metrics import Floats, Ints
from study.engine.slots import peak_megabytes
from study.ensembles.combiner import softmax

POOL, LARGEST, SUBSETS, ROWS, CLASSES = 100, 50, 1000, 1066, 3
SAMPLED = 60  # the orders that the loop scores, at every size
ROUNDS = 3  # the two take turns, so that a busy spell slows both


def simulated(rows: int) -> tuple[Floats, Ints]:
    rng = np.random.default_rng(0)
    truth = rng.choice(CLASSES, rows, p=[0.11, 0.78, 0.11])
    shared = 2 * np.eye(CLASSES)[truth] + rng.normal(size=(rows, CLASSES))
    return softmax(shared + rng.normal(size=(POOL, rows, CLASSES))).astype(np.float32), truth


def loop(bag: Floats, truth: Ints, orders: Ints) -> Floats:
    return np.array(
        [
            [f1_score(truth, bag[order[:size]].sum(0).argmax(-1), average="weighted") for order in orders]
            for size in range(1, LARGEST + 1)
        ]
    )


def main() -> None:
    bag, truth = simulated(ROWS)
    orders = random_orders(POOL, SUBSETS, np.random.default_rng(0))
    ours = theirs = difference = 0.0
    for sample in np.split(np.arange(SAMPLED), ROUNDS):
        start = time.process_time()
        scores = score_subsets(bag, truth, "weighted_f1", orders, LARGEST).scores
        middle = time.process_time()
        expected = loop(bag, truth, orders[sample])
        ours += (middle - start) / ROUNDS
        theirs += (time.process_time() - middle) * SUBSETS / SAMPLED
        difference = max(difference, np.abs(scores[:, sample] - expected).max())
    print(f"{scores.size:,} ensembles of {ROWS:,} rows, with flip rates: {ours:.2f} s")
    print(f"A loop over f1_score, scaled up from {SAMPLED * LARGEST:,} of them: {theirs:.1f} s")

    score_subsets(*simulated(10 * ROWS), "weighted_f1", orders, LARGEST)
    peak = peak_megabytes()
    print(f"The process's peak memory after {10 * ROWS:,} rows: {peak:.0f} MB")
    figures = {"seconds": round(ours, 3), "loop_seconds": round(theirs, 1), "speedup": round(theirs / ours)}
    print(json.dumps(figures | {"largest_difference": difference, "peak_mb": round(peak)}))


if __name__ == "__main__":
    main()
