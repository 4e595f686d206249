"""The thresholds at which dev supports an operating point."""

from dataclasses import replace

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.routing import EVERY_POST, LabelledPredictions
from study.ensembles.decision import Decision, Review
from study.spec.analysis import OperatingPoint


def decision_for(point: OperatingPoint, candidate: Candidate) -> Decision:
    """Fit the decision on dev's new posts alone, as a model is far surer of a post that it has learnt."""
    data, usual = candidate.data, candidate.system.decision
    if (new := ~data.repeats("dev")).any():
        decision = fit_decision(point, data.labels, LabelledPredictions.of(candidate, "dev", new))
        if point.review and (known := new & candidate.checked("dev")).any():  # flagged passages count too
            anyway = candidate.always_reviewed("dev", decision)[known]
            sample = replace(
                LabelledPredictions.of(candidate, "dev", known), always_reviewed=anyway, decision=decision
            )
            return decision.model_copy(update={"review": sample.within_share(point.review)})
        return decision
    has_promise = point.error or point.is_band
    return usual.model_copy(update={"review": Review(below=EVERY_POST)}) if has_promise else usual


def fit_decision(point: OperatingPoint, labels: tuple[str, ...], dev: LabelledPredictions) -> Decision:
    """Fit the threshold and the review rule. If dev can't support a label's target, it gets no threshold."""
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
