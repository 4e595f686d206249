"""Whether a model keeps its promise, going by a labelled random sample of its automatic answers."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from study.analysis.stats.rates import rate_of, rate_or_none
from study.analysis.stats.splits import Json
from study.analysis.stats.thresholds import rows_to_settle
from study.core.errors import UserError
from study.core.metrics import Flags, Ints
from study.data.labels.cells import answers_in, label_counts, rename_labels
from study.data.labels.mapping import LabelAlignment, LabelMap, map_labels
from study.data.names import join_quoted
from study.data.scoring import predicted_labels
from study.monitoring.drift import Promise
from study.monitoring.evaluation import Answers, breakdown
from study.monitoring.other_system import Labelling
from study.monitoring.scoring import check_target, labelling, overlap, seen_counts
from study.monitoring.traffic import Baseline
from study.serving.ensemble import Ensemble, Prediction

MOST_CHANGED = 0.02  # of the answers, as another processor or a quantized copy may change a few
Status = Literal["holds", "broken", "too_few", "unchecked"]


def audit(
    model: Ensemble,
    rows: pd.DataFrame,
    recorded: pd.Series | None,
    drawn_from: int,
    label_map: LabelMap,
    positive: str | None = None,
) -> Json:
    """Check the promise on labelled rows. `recorded` has the answers that were given, if the file kept them.

    No row is left out: a copy of a training post is an automatic answer, and an unknown label a mistake.
    """
    check_target(model, rows["label"])
    notes: list[str] = []
    texts, own = list(rows["text"]), model.manifest.labels
    prediction = model.infer(texts)
    answers = _given_answers(model, prediction, recorded, notes)
    names = _own_names(rows["label"], own, label_map)
    foreign = sorted(set(label_counts(rows["label"])) - set(names))
    if foreign:
        notes.append(
            f"The model has no class {join_quoted(foreign)}, so its answers to those posts count as wrong. "
            "If that is another name for one of its classes, give a label map."
        )
    classes = [*own, *foreign]
    numbers = {name: at for at, name in enumerate(classes)}
    bridge = LabelAlignment(classes, {old: numbers[new] for old, new in names.items()}, np.arange(len(own)))
    target, padding = replace(model.manifest.target, size=len(classes)), ((0, 0), (0, len(foreign)))
    truth = answers_in(rename_labels(rows["label"], names), classes, target)
    table = labelling(model, bridge, truth, target, positive)
    predicted = np.pad(answers, padding) if target.multilabel else answers
    probabilities = np.pad(prediction.probabilities, padding)
    results = breakdown(
        rows, table, Answers(predicted, target.confidence(probabilities, predicted), probabilities, None)
    )
    for parts in results["slices"].values():  # the posts that went to review would change these two
        for part in parts:
            part |= {"recall": None, "false_positive_rate": None}
    has, got = target.indicators(truth), target.indicators(predicted)
    promise = Baseline.model_validate_json(model.baseline).promise if model.baseline else None
    return results | {
        "scores": {"accuracy": rate_of(target.agree(predicted, truth))},
        "classes": [{"precision": rate_or_none(has[got[:, at], at])} for at in range(len(classes))],
        **seen_counts(overlap(model, texts)),
        **dict.fromkeys(["routing", "unfamiliar", "against"]),
        "left_out": 0,
        "notes": notes,
        "audit": {
            "drawn_from": drawn_from,
            "error": rate_of(~target.agree(predicted, truth)),
            "missed": rate_of((has & ~got)[:, table.positive]),
            "promises": _promises(model, promise or Promise(), table, predicted) if model.baseline else None,
        },
    }


def is_broken(results: Json) -> bool:
    promises = results["audit"] and results["audit"]["promises"]
    return any(each["status"] == "broken" for each in promises or ())


def _own_names(cells: pd.Series, own: tuple[str, ...], label_map: LabelMap) -> dict[str, str]:
    """Map the labels to the model's classes. If it lacks those of most rows, they need a label map."""
    counts = label_counts(cells)
    known = [*map_labels(counts, {name: (name,) for name in own} | label_map)]
    is_most = sum(counts[label] for label in known) * 2 >= sum(counts.values())
    bridge = LabelAlignment.between(known if is_most else [*counts], own, label_map)
    if len(bridge.classes) < len(own):
        raise UserError(
            "The promise is about the model's own classes, and the label map merges some. "
            "Give each label one class."
        )
    return {label: own[bridge.of_model.tolist().index(at)] for label, at in bridge.of_file.items()}


def _given_answers(
    model: Ensemble, prediction: Prediction, recorded: pd.Series | None, notes: list[str]
) -> Ints:
    """Return the answers that were given, once it is clear that this model gave them."""
    shape, answers = model.manifest, prediction.answers
    if recorded is None:
        notes.append("The file lacks the answers that were given, so the model was asked again.")
    else:
        cells = predicted_labels(recorded.to_frame("label"), "label", "The audit", notes, shape.separator)
        names = map_labels(label_counts(cells), {name: (name,) for name in shape.labels})
        cells = rename_labels(cells, {label: name for label, (name,) in names.items()})
        answers = answers_in(cells, shape.labels, shape.target)
    changed = int((prediction.review | ~shape.target.agree(answers, prediction.answers)).sum())
    if changed > max(MOST_CHANGED * len(answers), 1):
        raise UserError(
            f"This model would change or review {changed:,} of the audit's {len(answers):,} answers.\n"
            "Name the version that they were drawn from, as in models:/NAME/VERSION, and keep its answers as "
            "they were written."
        )
    return np.where(answers < 0, prediction.answers, answers)


def _promises(model: Ensemble, promise: Promise, table: Labelling, predicted: Ints) -> list[Json]:
    """Check each target. A label's can't be checked where review takes posts that count towards it."""
    found = []
    if promise.error:
        found.append(_checked("error", promise.error, ~table.target.agree(predicted, table.truth), True))
    if promise.label is not None:
        has, got = (table.target.indicators(each)[:, promise.label] for each in (table.truth, predicted))
        decision, label = model.system.decision, {"label": table.classes[promise.label]}
        takes_flagged = bool(decision.review_below or (decision.review and decision.review.below))
        if promise.precision:
            found.append(_checked("precision", promise.precision, has[got], not takes_flagged) | label)
        if promise.recall:
            found.append(_checked("recall", promise.recall, got[has], not model.system.reviews) | label)
    return found


def _checked(measure: str, target: float, hits: Flags, is_checkable: bool) -> Json:
    found = rate_of(hits)
    low, high = found["interval"]
    is_above, is_below = low > target, high < target
    status: Status = "holds" if (is_below if measure == "error" else is_above) else "broken"
    status = "unchecked" if not is_checkable else status if is_above or is_below else "too_few"
    return {
        "measure": measure,
        "label": None,
        "target": target,
        "status": status,
        "rate": found if is_checkable and len(hits) else None,
        "rows_needed": rows_to_settle(found["value"], target) if status == "too_few" and len(hits) else None,
    }
