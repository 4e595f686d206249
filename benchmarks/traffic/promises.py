"""How often an operating point's promise fails on fresh rows, and how much it leaves automatic.

A table's out-of-fold answers stand for the traffic. Each resample draws one table of that size to make the
promise on, and another to check it on. No test label is read, but for the last column.
It takes the tables that are named after the command, or else all six.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.markdown import markdown_table, share
from benchmarks.runs import default_run
from benchmarks.tables import TABLES, table_folder
from study.analysis.selection.routing import LabelledPredictions
from study.analysis.stats.thresholds import Promised, TradeOff
from study.core.metrics import Flags, Floats

RESAMPLES = 200
ERRORS, PRECISIONS = (0.05, 0.1), (0.7, 0.8, 0.9)


def resampled(
    scores: Floats, wanted: Flags, measure: Promised, targets: tuple[float, ...], among: Flags
) -> list[str]:
    """Failures of ours and of a threshold by the plain rate, and our share of what hindsight would take."""
    rng, taken, most = np.random.default_rng(0), 0, 0
    failures: dict[str, list[bool]] = {"ours": [], "plain": []}
    for dev, fresh in rng.integers(len(scores), size=(RESAMPLES, 2, len(scores))):
        hindsight, dev, fresh = (
            TradeOff.of(scores[fresh], wanted[fresh]),
            dev[among[dev]],
            fresh[among[fresh]],
        )
        trade = TradeOff.of(scores[dev], wanted[dev])
        for target in targets:
            most += hindsight.flagged[hindsight.values("precision") >= target].max(initial=0)
            plain = min(trade.thresholds[trade.values("precision") >= target], default=None)
            for way, threshold in {"ours": trade.promising(measure, target), "plain": plain}.items():
                if threshold is not None and (chosen := wanted[fresh][scores[fresh] >= threshold]).size:
                    failures[way].append(chosen.mean() < target)
                    taken += chosen.size if way == "ours" else 0
    cells = [share(np.array(each)) if each else "No promise" for each in failures.values()]
    return [*cells, f"{taken / max(most, 1):.2f}"]


def on_test(dev: LabelledPredictions, test: LabelledPredictions, error: float) -> str:
    """Of the served model, which the out-of-fold models may only stand for."""
    kept = (test.chances >= dev.within_error(error).below) & ~test.always_reviewed
    return share((test.answers != test.truth)[kept], 1) if kept.any() else "No promise"


def tables(names: Sequence[str]) -> Iterator[list[list[str]]]:
    failures = ["Our promise fails", "The plain rate's fails"]
    errors = [["Table", "Error", *failures, "Automatic, of the most in hindsight", "Wrong on test"]]
    precisions = [["Table", *failures, "Flagged, of the most in hindsight"]]
    for table in names:
        chosen = default_run(table_folder(table), "10m").chosen()
        dev, test = (
            LabelledPredictions.of(chosen, split, ~chosen.data.repeats(split)) for split in ("dev", "test")
        )
        for error in ERRORS:
            cells = resampled(
                dev.chances, dev.answers == dev.truth, "accuracy", (1 - error,), ~dev.always_reviewed
            )
            errors.append([f"`{table}`", f"{error:.0%}", *cells, on_test(dev, test, error)])
        rarest, every = np.bincount(dev.truth).argmin(), np.ones(len(dev.truth), bool)
        cells = resampled(dev.probabilities[:, rarest], dev.truth == rarest, "precision", PRECISIONS, every)
        precisions.append([f"`{table}`", *cells])
    yield from (errors, precisions)


if __name__ == "__main__":
    print("\n\n".join(map(markdown_table, tables(sys.argv[1:] or TABLES))))
