"""Thresholds at which dev promises an operating point, and how they hold on a split."""

import numpy as np

from study.analysis.bootstrap import Bootstrap
from study.analysis.splits import Json, Split
from study.analysis.thresholds import TradeOff
from study.core.metrics import Floats, Ints, Metric
from study.core.rates import rate
from study.core.targets import target_of
from study.ensembles.decision import Decision, Flags
from study.spec.analysis import OperatingPoint

LISTED = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # in the table of thresholds
UNKNOWN = {"value": 0.0, "interval": [0.0, 1.0], "hits": 0, "rows": 0}  # a rate of no rows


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


def operating_point(
    point: OperatingPoint,
    labels: tuple[str, ...],
    decision: Decision,
    probabilities: dict[str, Floats],
    splits: dict[str, Split],
    metric: Metric,
) -> Json:
    results = point.model_dump() | {
        "problem": point.mismatch(labels),
        "reached": None if point.label is None else decision.label is not None,
        "threshold": None if decision.label is None else decision.threshold,
        "review_below": decision.review_below,
        **dict.fromkeys(["best_precision", "shortfall", "curve", "thresholds", "test"]),
    }
    label = labels.index(point.label) if point.label in labels else None
    if label is not None:
        dev, wanted = (
            probabilities["dev"][:, label],
            splits["dev"].target.indicators(splits["dev"].truth)[:, label],
        )
        trade, chosen = TradeOff.of(dev, wanted), [decision.threshold] * (decision.label is not None)
        results |= {
            "best_precision": float(trade.values("precision").max()),
            "shortfall": None if chosen else trade.shortfall(*point.target),
            "curve": trade.curve(),
            "thresholds": [
                {"threshold": threshold} | _rates(dev >= threshold, wanted)
                for threshold in sorted({*LISTED, *chosen})
            ],
        }
    for name, split in splits.items():
        results[name] = _outcome(decision, label, probabilities[name], split.by_row, metric)
    return results


def _outcome(
    decision: Decision, label: int | None, probabilities: Floats, draws: Bootstrap, metric: Metric
) -> Json:
    (predicted, flags), target = decision.apply(probabilities), draws.target
    found: Json = {"score": draws.fixed(predicted)[metric].as_score()}
    if label is not None:
        found |= _rates(*(target.indicators(answers)[:, label] for answers in (predicted, draws.truth)))
    if flags is not None:
        wrong, kept = ~target.agree(predicted, draws.truth), ~flags
        found["reviewed"] = float(flags.mean())
        found["errors_caught"] = float(flags[wrong].mean()) if wrong.any() else None
        found["counts"] = {
            "rows": len(flags),
            "reviewed": int(flags.sum()),
            "errors": int(wrong.sum()),
            "errors_caught": int(flags[wrong].sum()),
        }
        counts = target.counts(draws.truth[kept], predicted[kept])
        found["score_of_rest"] = float(target.f1(counts, metric)) if kept.any() else None
    return found


def _rates(flagged: Flags, wanted: Flags) -> Json:
    hits = (flagged & wanted).sum()
    return {"precision": rate(hits, flagged.sum()) or UNKNOWN, "recall": rate(hits, wanted.sum()) or UNKNOWN}
