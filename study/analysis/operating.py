"""Thresholds at which dev promises an operating point, and how they hold on a split."""

import numpy as np

from study.analysis.candidates import Candidate
from study.analysis.splits import Json, Split, Splits
from study.analysis.thresholds import TradeOff
from study.core.metrics import Flags, Floats, Ints
from study.core.rates import rate
from study.core.targets import target_of
from study.data.task import TaskData
from study.ensembles.decision import Decision
from study.spec.analysis import OperatingPoint

LISTED = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # in the table of thresholds
UNKNOWN = {"value": 0.0, "interval": [0.0, 1.0], "hits": 0, "rows": 0}  # a rate of no rows
ALL_COPIES = "Every dev post is a copy of a training post, so dev can't support an operating point."


def decision_for(point: OperatingPoint, data: TaskData, dev: Floats, usual: Decision) -> Decision:
    """From dev's new posts alone, if it has any, as a model is far surer of a post that it has learnt."""
    new = ~data.repeats("dev")
    return fit_decision(point, data.labels, dev[new], data.targets("dev")[new], usual) if new.any() else usual


def fit_decision(
    point: OperatingPoint, labels: tuple[str, ...], dev: Floats, truth: Ints, usual: Decision | None = None
) -> Decision:
    """A target that dev can't promise leaves the usual decision in charge."""
    decision = (usual or Decision()).model_copy()
    if point.label in labels:
        label = labels.index(point.label)
        wanted = target_of(truth, len(labels)).indicators(truth)[:, label]
        if (threshold := TradeOff.of(dev[:, label], wanted).promising(*point.target)) is not None:
            decision.label, decision.threshold = label, threshold
    if point.review:
        decision.review_below = float(np.sort(decision.margins(dev))[int(point.review * len(dev))])
    return decision


def operating_point(point: OperatingPoint, chosen: Candidate, splits: Splits) -> Json:
    labels, decision, dev = chosen.data.labels, chosen.system.decision, splits["dev"]
    is_unchecked = dev.copies == len(chosen.probabilities["dev"])
    results = point.model_dump() | {
        "problem": point.mismatch(labels) or (ALL_COPIES if is_unchecked else None),
        "reached": None if point.label is None else decision.label is not None,
        "threshold": None if decision.label is None else decision.threshold,
        "review_below": decision.review_below,
        **dict.fromkeys(["best_precision", "shortfall", "curve", "thresholds", "test"]),
    }
    label = labels.index(point.label) if point.label in labels else None
    if label is not None and not is_unchecked:
        given, wanted = (
            chosen.probabilities["dev"][dev.rows, label],
            dev.target.indicators(dev.truth)[:, label],
        )
        trade, own = TradeOff.of(given, wanted), [decision.threshold] if chosen.at_point else []
        results |= {
            "best_precision": float(trade.values("precision").max()),
            "shortfall": None if chosen.at_point else trade.shortfall(*point.target),
            "curve": trade.curve(),
            "thresholds": [
                {"threshold": threshold} | _rates(given >= threshold, wanted)
                for threshold in sorted({*LISTED, *own})
            ],
        }
    for name, split in splits.items():
        flags = decision.apply(chosen.probabilities[name][split.rows])[1]
        results[name] = _outcome(label, chosen.served(name)[split.rows], flags, split)
    return results


def _outcome(label: int | None, predicted: Ints, flags: Flags | None, split: Split) -> Json:
    truth, target = split.truth, split.target
    found: Json = {"score": split.estimate(predicted).as_score()}
    if label is not None:
        found |= _rates(*(target.indicators(answers)[:, label] for answers in (predicted, truth)))
    if flags is not None:
        wrong, kept = ~target.agree(predicted, truth), ~flags
        found["reviewed"] = float(flags.mean())
        found["errors_caught"] = float(flags[wrong].mean()) if wrong.any() else None
        found["counts"] = {
            "rows": len(flags),
            "reviewed": int(flags.sum()),
            "errors": int(wrong.sum()),
            "errors_caught": int(flags[wrong].sum()),
        }
        rest = target.score_answers(truth[kept], predicted[kept], split.metric) if kept.any() else None
        found["score_of_rest"] = rest
    return found


def _rates(flagged: Flags, wanted: Flags) -> Json:
    hits = (flagged & wanted).sum()
    return {"precision": rate(hits, flagged.sum()) or UNKNOWN, "recall": rate(hits, wanted.sum()) or UNKNOWN}
