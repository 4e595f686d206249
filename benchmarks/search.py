"""Tabulate the trials of a packed search, and the fresh seeds that checked its best one."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.markdown import markdown_table
from benchmarks.paper import DOCS
from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.core.points import Points
from study.search.outcome import SearchOutcome
from study.store.packs.finding import read_all
from study.store.packs.searches import PackedSearch

SETTINGS = {"max_length": "{}", "holdout": "{:.0%}", "patience": "{}"}


def shown(settings: Json) -> str:
    return ", ".join(form.format(settings[name]) for name, form in SETTINGS.items() if name in settings)


def trial_table(outcome: SearchOutcome) -> str:
    """Tabulate each trial's scores on dev, and then those of the first and the best on fresh seeds."""
    settings = {trial.number: shown(trial.settings) for trial in outcome.trials}

    def row(title: str, number: int, scores: Sequence[float]) -> list[str]:
        seeds = ", ".join(str(Points(score)) for score in scores)
        return [title, settings[number], seeds, str(Points(fmean(scores))) if scores else "Failed"]

    rows = [["Trial", "Length, hold-out and patience", "Each seed on dev", "Mean"]]
    for trial in outcome.trials:
        rows.append(row(f"{trial.number}{', pruned' * trial.pruned}", trial.number, trial.scores))
    if outcome.confirmation:
        for side, number in (("spec", outcome.trials[0].number), ("best", outcome.best)):
            rows.append(row(f"{number}, on fresh seeds", number, outcome.confirmation[side]))
    return markdown_table(rows)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packs", type=Path, default=DOCS / "results/trac2-search", help="their folder")
    try:
        files = read_all([parser.parse_args(arguments).packs])
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    for search in files:
        if isinstance(search, PackedSearch):
            outcome = search.contents.outcome
            found = trial_table(outcome) if outcome else "This search has not finished."
            print(f"{search.header.task}, {search.header.encoder}:\n\n{found}\n")


if __name__ == "__main__":
    main()
