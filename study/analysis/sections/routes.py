"""How many posts a system decides alone, and how many go to review or are unfamiliar."""

import numpy as np

from study.analysis.results import Lines, Rate, Rates, RouteOption, Routes, SplitName
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.routing import LabelledPredictions
from study.analysis.stats.rates import rate_of, rate_or_none
from study.analysis.stats.splits import Splits
from study.core.metrics import Ints
from study.ensembles.decision import Review

ERRORS = (0.01, 0.02, 0.05, 0.1, 0.2)  # the levels that a report offers


def routes(candidate: Candidate, splits: Splits) -> Routes:
    """Return the error against the automatic share, and the share that dev supports at each error level."""
    answered = {name: LabelledPredictions.of(candidate, name, split.rows) for name, split in splits.items()}
    checked = {name: candidate.checked(name)[split.rows] for name, split in splits.items()}
    always_reviewed = {name: candidate.always_reviewed(name)[split.rows] for name, split in splits.items()}

    def curve(rows: LabelledPredictions) -> Lines:
        trade = rows.of_errors
        return trade.curve(automatic=trade.flagged / len(rows.truth), error=1 - trade.values("accuracy"))

    def outcome(name: SplitName, review: Review) -> Rates:
        rows = answered[name]
        kept = checked[name] & (rows.chances >= review.below) & ~always_reviewed[name]
        return {"automatic": rate_or_none(kept[checked[name]]), "error": rate_or_none(~rows.right[kept])}

    def option(error: float) -> RouteOption:
        review = answered["dev"].within_error(error)
        on_dev: RouteOption = {"error": error, "dev": outcome("dev", review)}
        return {**on_dev, "test": outcome("test", review)} if "test" in splits else on_dev

    return {
        "curves": {name: curve(rows) for name, rows in answered.items()},
        "options": [option(error) for error in ERRORS],
    }


def review_shares(candidate: Candidate, splits: Splits) -> dict[SplitName, Rates] | None:
    """Count the checked posts that go to review, and those among them that have a flagged passage."""

    def shares(name: str, rows: Ints | slice) -> Rates:
        flags = {"reviewed": candidate.reviewed(name), "flagged_passage": candidate.has_flagged_passage(name)}
        checked = candidate.checked(name)[rows]
        return {key: rate_or_none(np.asarray(each)[rows][checked]) for key, each in flags.items()}

    return {
        name: shares(name, each.rows) for name, each in splits.items() if name in candidate.passages
    } or None


def unfamiliar_shares(candidate: Candidate, splits: Splits) -> dict[SplitName, Rate] | None:
    if not candidate.unfamiliar:
        return None
    return {name: rate_of(candidate.unfamiliar[name][split.rows]) for name, split in splits.items()}
