"""Rules for deciding a label, as docs/results/recipe.md shows them.

It trains only what `out/tuning` lacks, on one core.
"""

import argparse
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.markdown import markdown_table
from benchmarks.tuning.comparisons import CORE, FOLDED, vote
from benchmarks.tuning.tables import RARE, tuning_table
from study.core.metrics import Ints
from study.members.neural import heap

SHIFTS = {"In the table's shares": 1, "Commonest class cut to a third": 1 / 3, "Commonest class tripled": 3}
POWERS = (0, 0.25, 0.5, 0.75, 1)


class Comparison(NamedTuple):
    tables: Sequence[str]
    roles: Sequence[str]
    split: str


COMPARISONS = {
    "usual": Comparison(FOLDED, CORE, "test"),
    "rare": Comparison(list(RARE), ("tf-idf", "a small encoder"), "dev"),  # a held part has too few rare rows
}


def answers(table: str, comparison: Comparison) -> Iterator[tuple[str, Ints]]:
    served = "dev" if comparison.split == "dev" else "held"
    yield "Not calibrated", vote(table, comparison.roles, served, "likeliest")[1].argmax(1)
    system, probabilities = vote(table, comparison.roles, served)
    sizes = np.bincount(tuning_table(table).targets("dev"))
    for power in POWERS:
        yield f"Power {power}", (probabilities / sizes**power).argmax(1)
    yield "The balanced decision", system.decide(probabilities)[0]


def scores(table: str, split: str, given: Ints) -> list[list[float]]:
    """Macro and weighted F1 under each shift, which counts the rows of train's commonest class anew."""
    data = tuning_table(table)
    truth, commonest = data.targets(split), np.bincount(data.targets("dev")).argmax()
    return [
        [
            100 * f1_score(truth, given, average=average, sample_weight=weights, zero_division=0)
            for average in ("macro", "weighted")
        ]
        for weights in (np.where(truth == commonest, shift, 1) for shift in SHIFTS.values())
    ]


def compared(comparison: Comparison) -> str:
    found: dict[str, list[list[list[float]]]] = {}
    for table in comparison.tables:
        for rule, given in answers(table, comparison):
            found.setdefault(rule, []).append(scores(table, comparison.split, given))
    rows = [
        [rule, *(f"{macro:.1f}, {weighted:.1f}" for macro, weighted in np.mean(own, 0))]
        for rule, own in found.items()
    ]
    return markdown_table([["Macro and weighted F1", *SHIFTS], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=COMPARISONS, default=COMPARISONS)
    options = parser.parse_args()
    heap.reuse_freed_memory()
    print("\n\n".join(compared(COMPARISONS[name]) for name in options.tables))


if __name__ == "__main__":
    main()
