"""How often `drift` raises its alarm on 500 posts, beside a test of the largest probability's distribution.

The posts are drawn from the test rows, in the training rows' shares of the classes. It takes the tables
that are named after the command, or else all six.
"""

import sys

import numpy as np
from scipy.stats import ks_2samp

from benchmarks.markdown import markdown_table
from benchmarks.runs import default_run
from benchmarks.tables import TABLES, table_folder, train_and_test
from study.core.metrics import Floats, Ints
from study.monitoring.drift import Traffic, drift
from study.monitoring.traffic import DriftMonitor
from study.serving.ensemble import Prediction

POSTS, RESAMPLES = 500, 200
OWN, FOREIGN = 1500, 150  # test rows that a model answers, of its own table and of each other one
LEVEL = 0.05  # of the baseline's Kolmogorov-Smirnov test


def drawn(truth: Ints, shares: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A row is drawn twice only if its class has too few."""
    sizes = enumerate(rng.multinomial(count, shares / shares.sum()))
    return np.concatenate(
        [np.resize(rng.permutation(np.flatnonzero(truth == at)), size) for at, size in sizes]
    )


def row(table: str) -> list[str]:
    run, rng = default_run(table_folder(table), "10m"), np.random.default_rng(0)
    model, chosen = run.model(), run.chosen()
    baseline, data = DriftMonitor(model).baseline, chosen.data
    own = rng.permutation(np.flatnonzero(~data.repeats("test")))[:OWN]
    others = [train_and_test(other)[1].sample(FOREIGN, random_state=0) for other in TABLES if other != table]
    texts = [*np.array(data.texts("test"), object)[own], *(text for rows in others for text in rows["text"])]
    predicted, truth = model.infer(texts), data.targets("test")[own]
    shares = np.bincount(data.targets("train")) / len(data.splits["train"])
    doubled, rarest = shares.copy(), shares.argmin()
    doubled[rarest] = 2 * shares[rarest] * (1 - shares[rarest]) / max(1 - 2 * shares[rarest], 0.05)

    def alarms(rows: Ints) -> tuple[bool, bool]:
        some = Prediction._make(column[rows] for column in predicted)
        new = Traffic.of(data.target.indicators(some.answers), some.unfamiliar, None)
        plain = ks_2samp(chosen.probabilities["dev"].max(1), some.probabilities.max(1), method="asymp")
        return drift(baseline.dev, new, data.labels, None, baseline.unjudged)["drift"], plain.pvalue < LEVEL

    def mixed(other: int) -> Ints:
        foreign = len(own) + other * FOREIGN + rng.permutation(FOREIGN)[: POSTS // 5]
        return np.concatenate([drawn(truth, shares, POSTS - len(foreign), rng), foreign])

    cases = [
        [drawn(truth, shares, POSTS, rng) for _ in range(RESAMPLES)],
        [mixed(number % len(others)) for number in range(RESAMPLES)],
        [drawn(truth, doubled, POSTS, rng) for _ in range(RESAMPLES)],
    ]
    return [f"`{table}`", *("{} ({})".format(*np.sum(list(map(alarms, case)), 0)) for case in cases)]


if __name__ == "__main__":
    header = [
        f"Alarms in {RESAMPLES}",
        "Fresh rows",
        "A fifth from another table",
        "The rarest class doubled",
    ]
    print(markdown_table([header, *map(row, sys.argv[1:] or TABLES)]))
