"""Thresholds at which dev promises an operating point, and how they hold on a split."""

from dataclasses import replace

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.routing import EVERY_POST, Answered, automatic_part
from study.analysis.stats.splits import Json, Split, Splits
from study.core.metrics import Flags, Ints
from study.core.rates import rate
from study.ensembles.decision import Decision, Review
from study.spec.analysis import OperatingPoint

LISTED = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # in the table of thresholds
MOST_CLASSES = 10  # beyond which no one class is taken for the one that is looked for
UNKNOWN = {"value": 0.0, "interval": [0.0, 1.0], "hits": 0, "rows": 0}  # a rate of no rows
ALL_COPIES = "Every dev post is a copy of a training post, so dev can't support an operating point."


def decision_for(point: OperatingPoint, candidate: Candidate) -> Decision:
    """From dev's new posts alone, as a model is far surer of a post that it has learnt."""
    data, usual = candidate.data, candidate.system.decision
    if (new := ~data.repeats("dev")).any():
        decision = fit_decision(point, data.labels, Answered.of(candidate, "dev", new))
        if point.review and (known := new & candidate.checked("dev")).any():  # flagged passages count too
            anyway = candidate.always_reviewed("dev", decision)[known]
            sample = replace(Answered.of(candidate, "dev", known), always_reviewed=anyway, decision=decision)
            return decision.model_copy(update={"review": sample.within_share(point.review)})
        return decision
    has_promise = point.error or point.is_band
    return usual.model_copy(update={"review": Review(below=EVERY_POST)}) if has_promise else usual


def fit_decision(point: OperatingPoint, labels: tuple[str, ...], dev: Answered) -> Decision:
    """A label's target that dev can't promise leaves the usual decision in charge."""
    decision, review = dev.decision, None
    if point.label in labels:
        label = labels.index(point.label)
        if (threshold := dev.of_label(label).promising(*point.target)) is not None:
            decision = decision.model_copy(update={"label": label, "threshold": threshold})
            dev = replace(dev, decision=decision)
        if point.precision and point.recall:
            review = dev.within_recall(label, point.recall)
    if point.error:
        review = dev.within_error(point.error)
    elif point.review:
        review = dev.within_share(point.review)
    return decision.model_copy(update={"review": review})


def operating_point(point: OperatingPoint, chosen: Candidate, splits: Splits, positive: int) -> Json:
    """What passes unreviewed is counted for the `positive` class, which is the point's own if it has one."""
    labels, decision, dev = chosen.data.labels, chosen.system.decision, splits["dev"]
    is_unchecked, review = dev.copies == len(chosen.probabilities["dev"]), decision.review
    results = point.model_dump() | {
        "problem": point.mismatch(labels) or (ALL_COPIES if is_unchecked else None),
        "reached": None if point.label is None else decision.label is not None,
        "threshold": None if decision.label is None else decision.threshold,
        "review_below": review.below if review and not point.is_band else None,
        "band": list(review.band) if review and point.is_band else None,
        "watched": labels[positive] if point.label or len(labels) <= MOST_CLASSES else None,
        **dict.fromkeys(["best_precision", "shortfall", "error_shortfall", "curve", "thresholds", "test"]),
    }
    label, rows = (
        labels.index(point.label) if point.label in labels else None,
        Answered.of(chosen, "dev", dev.rows),
    )
    if point.error and review and review.below == EVERY_POST and not is_unchecked:
        results["error_shortfall"] = rows.of_errors.shortfall("accuracy", 1 - point.error)
    if label is not None and not is_unchecked:
        given, wanted = rows.probabilities[:, label], dev.target.indicators(dev.truth)[:, label]
        trade, own = rows.of_label(label), [decision.threshold] if chosen.at_point else []
        results |= {
            "best_precision": float(trade.values("precision").max()),
            "shortfall": None if chosen.at_point else trade.shortfall(*point.target),
            "curve": trade.curve(precision=trade.values("precision"), recall=trade.values("recall")),
            "thresholds": [
                {"threshold": threshold} | _rates(given >= threshold, wanted)
                for threshold in sorted({*LISTED, *own})
            ],
        }
    for name, split in splits.items():
        predicted, flags = chosen.served(name)[split.rows], chosen.reviewed(name)
        wanted, flagged = (split.target.indicators(each)[:, positive] for each in (split.truth, predicted))
        found: Json = {"score": split.estimate(predicted).as_score()}
        if label is not None:
            found |= _rates(flagged, wanted)
        if flags is not None and chosen.checked(name)[split.rows].any():
            known, right = chosen.checked(name)[split.rows], split.target.agree(predicted, split.truth)
            found |= automatic_part(*(each[known] for each in (flags[split.rows], right, wanted, flagged)))
            found |= _reviewed_part(split.truth[known], predicted[known], flags[split.rows][known], split)
        results[name] = found
    return results


def _reviewed_part(truth: Ints, predicted: Ints, flags: Flags, split: Split) -> Json:
    target = split.target
    wrong, kept = ~target.agree(predicted, truth), ~flags
    return {
        "reviewed": float(flags.mean()),
        "errors_caught": float(flags[wrong].mean()) if wrong.any() else None,
        "counts": {
            "rows": len(flags),
            "reviewed": int(flags.sum()),
            "errors": int(wrong.sum()),
            "errors_caught": int(flags[wrong].sum()),
        },
        "score_of_rest": target.score_answers(truth[kept], predicted[kept], split.metric)
        if kept.any()
        else None,
    }


def _rates(flagged: Flags, wanted: Flags) -> Json:
    hits = (flagged & wanted).sum()
    return {"precision": rate(hits, flagged.sum()) or UNKNOWN, "recall": rate(hits, wanted.sum()) or UNKNOWN}
