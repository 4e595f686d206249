"""An operating point's thresholds, and how they hold on each split."""

from typing import cast

from study.analysis.results import Lines, PointOutcome, PointResults, PointTargets, SplitName, Threshold
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.routing import EVERY_POST, LabelledPredictions
from study.analysis.stats.rates import automatic_part, rate_of
from study.analysis.stats.splits import Split, Splits
from study.analysis.stats.thresholds import TradeOff
from study.spec.analysis import OperatingPoint

LISTED = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # in the table of thresholds
MOST_CLASSES = 10  # beyond which no one class is taken for the one that is looked for
ALL_COPIES = "Every dev post is a copy of a training post, so dev can't support an operating point."


def operating_point(point: OperatingPoint, chosen: Candidate, splits: Splits, positive: int) -> PointResults:
    """Describe the point. Misses are counted for the `positive` class, which is its label if it has one."""
    labels, decision, dev = chosen.data.labels, chosen.system.decision, splits["dev"]
    is_all_copies, review = dev.copies == len(chosen.probabilities["dev"]), decision.review
    rows, has_label = LabelledPredictions.of(chosen, "dev", dev.rows), point.label in labels
    label = labels.index(point.label) if point.label in labels and not is_all_copies else None
    trade = None if label is None else rows.of_label(label)
    error_shortfall = None
    if point.error and review and review.below == EVERY_POST and not is_all_copies:
        error_shortfall = rows.of_errors.shortfall("accuracy", 1 - point.error)
    outcomes = {name: _outcome(chosen, name, split, positive, has_label) for name, split in splits.items()}
    return {
        **cast(PointTargets, point.model_dump()),
        "problem": point.mismatch(labels) or (ALL_COPIES if is_all_copies else None),
        "reached": None if point.label is None else chosen.at_point,
        "threshold": decision.threshold if chosen.at_point else None,
        "review_below": review.below if review and not point.is_band else None,
        "band": list(review.band) if review and point.is_band else None,
        "watched": labels[positive] if point.label or len(labels) <= MOST_CLASSES else None,
        "best_precision": float(trade.values("precision").max()) if trade else None,
        "shortfall": trade.shortfall(*point.target) if trade and not chosen.at_point else None,
        "error_shortfall": error_shortfall,
        "curve": _curve(trade) if trade else None,
        "thresholds": None if label is None else _thresholds(chosen, dev, label),
        "test": outcomes.get("test"),
        "dev": outcomes["dev"],
    }


def _curve(trade: TradeOff) -> Lines:
    return trade.curve(precision=trade.values("precision"), recall=trade.values("recall"))


def _thresholds(chosen: Candidate, dev: Split, label: int) -> list[Threshold]:
    given, wanted = chosen.probabilities["dev"][dev.rows, label], dev.target.indicators(dev.truth)[:, label]
    own = [chosen.system.decision.threshold] if chosen.at_point else []
    return [
        {"threshold": at, "precision": rate_of(wanted[given >= at]), "recall": rate_of(given[wanted] >= at)}
        for at in sorted({*LISTED, *own})
    ]


def _outcome(
    chosen: Candidate, name: SplitName, split: Split, positive: int, has_label: bool
) -> PointOutcome:
    predicted, reviewed = chosen.served(name)[split.rows], chosen.reviewed(name)
    wanted, flagged = (split.target.indicators(each)[:, positive] for each in (split.truth, predicted))
    outcome: PointOutcome = {"score": split.estimate(predicted).as_score()}
    if has_label:
        outcome = {**outcome, "precision": rate_of(wanted[flagged]), "recall": rate_of(flagged[wanted])}
    if reviewed is None or not (checked := chosen.checked(name)[split.rows]).any():
        return outcome
    reviewed, truth, predicted = reviewed[split.rows][checked], split.truth[checked], predicted[checked]
    wrong, kept = ~split.target.agree(predicted, truth), ~reviewed
    rest = split.target.score_answers(truth[kept], predicted[kept], split.metric) if kept.any() else None
    return {
        **outcome,
        **automatic_part(reviewed, ~wrong, wanted[checked], flagged[checked]),
        "reviewed": float(reviewed.mean()),
        "errors_caught": float(reviewed[wrong].mean()) if wrong.any() else None,
        "counts": {
            "rows": len(reviewed),
            "reviewed": int(reviewed.sum()),
            "errors": int(wrong.sum()),
            "errors_caught": int(reviewed[wrong].sum()),
        },
        "score_of_rest": rest,
    }
