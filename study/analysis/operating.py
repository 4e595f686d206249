"""Thresholds that meet an operating point on dev, and how they hold on a split."""

import numpy as np

from study.analysis.bootstrap import Bootstrap, Measure
from study.analysis.splits import Json, Split
from study.core.metrics import Floats, Ints, Metric, confusion, f1, per_class
from study.ensembles.decision import Decision, Flags
from study.spec.analysis import OperatingPoint


def fit_decision(point: OperatingPoint, labels: tuple[str, ...], dev: Floats, truth: Ints) -> Decision:
    """A target that dev can't reach leaves the likeliest class in charge."""
    decision = Decision()
    if point.label in labels:
        label = labels.index(point.label)
        thresholds, precision, recall = _trade_off(dev[:, label], truth == label)
        met = np.flatnonzero(
            precision >= point.precision if point.precision else recall >= (point.recall or 0)
        )
        if len(met):
            # Whichever measure is not the target is made as high as it can be.
            best = met[(recall if point.precision else precision)[met].argmax()]
            decision = Decision(label=label, threshold=thresholds[best])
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
        "best_precision": None,
        "test": None,
    }
    label = labels.index(point.label) if point.label in labels else None
    if label is not None:
        precision = _trade_off(probabilities["dev"][:, label], splits["dev"].truth == label)[1]
        results["best_precision"] = float(precision.max())
    for name, split in splits.items():
        results[name] = _outcome(decision, label, probabilities[name], split.by_row, metric)
    return results


def _trade_off(scores: Floats, wanted: Flags) -> tuple[Floats, Floats, Floats]:
    """Thresholds from high to low, halfway between distinct scores, with the precision and recall of each."""
    order = np.argsort(-scores)
    ranked, hits = scores[order], np.cumsum(wanted[order])
    lower = np.append(ranked[1:], -1)
    ends = np.flatnonzero(ranked > lower)
    halfway = (ranked[ends] + np.maximum(lower[ends], 0)) / 2
    # Between neighbouring floats, halfway may round down onto the score that must stay out.
    thresholds = np.where(halfway > lower[ends], halfway, ranked[ends])
    return thresholds, hits[ends] / (ends + 1), hits[ends] / max(hits[-1], 1)


def _outcome(
    decision: Decision, label: int | None, probabilities: Floats, draws: Bootstrap, metric: Metric
) -> Json:
    predicted, flags = decision.apply(probabilities)
    measures: dict[str, Measure] = {"score": lambda counts: f1(counts, metric)}
    if label is not None:
        measures["precision"] = lambda counts: per_class(counts)[0][..., label]
        measures["recall"] = lambda counts: per_class(counts)[1][..., label]
    estimates = draws.measuring(measures).fixed(predicted)
    outcome: Json = {name: estimate.as_score() for name, estimate in estimates.items()}
    if flags is not None:
        wrong, kept = predicted != draws.truth, ~flags
        outcome["reviewed"] = float(flags.mean())
        outcome["errors_caught"] = float(flags[wrong].mean()) if wrong.any() else None
        counts = confusion(draws.truth[kept], predicted[kept], draws.classes)
        outcome["score_of_rest"] = float(f1(counts, metric)) if kept.any() else None
    return outcome
