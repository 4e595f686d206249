"""Scoring saved models on labelled rows whose labels may have other names."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from study.analysis.stats.splits import Json
from study.core.errors import UserError
from study.core.metrics import Flags, Ints
from study.core.rates import rate
from study.core.spelling import casefold
from study.core.targets import Target
from study.data.labels.cells import answers_in, is_set, label_counts, rename_labels
from study.data.labels.mapping import LabelAlignment, LabelMap, map_labels
from study.data.names import join_names
from study.monitoring.evaluation import Answers, comparison, evaluation, routing
from study.monitoring.other_system import Labelling, OtherAnswers, OtherSystem
from study.serving.ensemble import Ensemble, Prediction
from study.spec.harmless import harmful_among, harmless_among


def evaluate(
    model: Ensemble,
    rows: pd.DataFrame,
    label_map: LabelMap,
    positive: str | None = None,
    against: Ensemble | OtherSystem | None = None,
) -> Json:
    """Score a model on rows that have an `id`, a `text`, a `label` and any slices."""
    rival = against if isinstance(against, Ensemble) else None
    is_foreign = _lacks_label(model, rows["label"], label_map)
    foreign, rows = rows[is_foreign], rows[~is_foreign]
    overlaps = [overlap(each, list(rows["text"])) for each in filter(None, (model, rival))]
    is_learnt = np.any([each[0] for each in overlaps if each] or np.zeros((1, len(rows)), bool), 0)
    left_out = 0 if is_learnt.all() else int(is_learnt.sum())
    rows = rows[~is_learnt] if left_out else rows
    labels, shape = sorted(label_counts(rows["label"])), model.manifest
    check_target(model, rows["label"])
    if rival and _shape(rival) != _shape(model):
        raise UserError("Only one of the two models reads pairs, or gives several labels. Score them apart.")
    bridge = LabelAlignment.between(labels, model.manifest.labels, label_map)
    classes = list(bridge.classes)
    other = rival and _in_classes(rival, labels, label_map, bridge, classes)
    target, texts = replace(shape.target, size=len(classes)), list(rows["text"])
    truth = answers_in(
        rename_labels(rows["label"], {old: classes[at] for old, at in bridge.of_file.items()}),
        classes,
        target,
    )
    table = labelling(model, replace(bridge, classes=classes), truth, target, positive)
    ours = _answers(model, prediction := model.infer(texts), bridge.of_model, target)
    results = evaluation(rows, table, ours) | seen_counts(overlaps[0]) | {"against": None, "audit": None}
    results["unfamiliar"] = _unfamiliar(model, prediction, foreign) if model.system.novelty else None
    notes: list[str] = []
    is_absent = target.indicators(truth).sum(0) == 0
    if strange := list(compress(classes, np.asarray(target.indicators(ours.predicted).any(0) & is_absent))):
        notes.append(
            f"The model gives classes that no row has: {join_names(strange)}. Macro F1 counts each as 0."
        )
    if rival:
        theirs = _answers(rival, rival.infer(texts), np.asarray(other), target)
        given = OtherAnswers.of_labels(theirs.predicted, table)
        found = comparison(
            rows,
            table,
            ours,
            given._replace(scores=theirs.probabilities[:, table.positive]),
            theirs.confidence,
        )
        results["against"] = (
            found | seen_counts(overlaps[1]) | {"kind": "model", "routing": routing(table, theirs)}
        )
    elif isinstance(against, OtherSystem):
        found = comparison(rows, table, ours, against.read(rows.index, table, notes))
        results["against"] = found | seen_counts(None) | {"kind": "system", "routing": None}
    return results | {"left_out": left_out, "notes": notes}


def check_target(model: Ensemble, cells: pd.Series) -> None:
    """Refuse sets of labels for a model that gives one class, and the reverse."""
    if len(cells) and is_set(cells.iloc[0]) != model.manifest.target.multilabel:
        gives = "any number of labels" if model.manifest.target.multilabel else "one class"
        raise UserError(f"The model gives {gives} to a post, and the rows must too.")


def labelling(
    model: Ensemble, bridge: LabelAlignment, truth: Ints, target: Target, positive: str | None
) -> Labelling:
    """Gather the true labels with the classes' names, and find the positive and the harmless class."""
    own = dict(zip(model.manifest.labels, bridge.of_model.tolist(), strict=True))
    focus = _positive(model, bridge, target.indicators(truth).sum(0), positive)
    harmless = None if target.multilabel else own.get(_harmless(model) or "")
    return Labelling(
        truth, target, bridge.classes, own | bridge.of_file, focus, positive is not None, harmless
    )


def _lacks_label(model: Ensemble, cells: pd.Series, label_map: LabelMap) -> Flags:
    """Mark the rows whose label the model lacks. If that is all of them, they need a label map instead."""
    if not model.system.novelty or model.manifest.target.multilabel or cells.map(is_set).any():
        return np.zeros(len(cells), bool)
    known = map_labels(cells.unique(), {label: (label,) for label in model.manifest.labels} | label_map)
    is_known = cells.isin([*known, *model.manifest.labels]).to_numpy()
    return np.asarray(~is_known & is_known.any())


def _unfamiliar(model: Ensemble, known: Prediction, foreign: pd.DataFrame) -> Json:
    caught = model.infer(list(foreign["text"])).unfamiliar
    return {
        "labels": sorted(foreign["label"].unique()),
        "caught": rate(caught.sum(), len(caught)),
        "others": rate(known.unfamiliar.sum(), len(known.unfamiliar)),
    }


def _shape(model: Ensemble) -> tuple[bool, int]:
    return model.manifest.target.multilabel, len(model.manifest.text_columns)


def _in_classes(
    model: Ensemble, labels: list[str], label_map: LabelMap, first: LabelAlignment, classes: list[str]
) -> Ints:
    """Map the second model's classes to the first's, appending any new ones to `classes`."""
    known = set(map(casefold, model.manifest.labels))
    fitting = {
        label: names
        for label, names in map_labels(labels, label_map).items()
        if set(map(casefold, names)) <= known
    }
    bridge = LabelAlignment.between(labels, model.manifest.labels, fitting)
    pairs = {(first.of_file[label], bridge.of_file[label]) for label in labels}
    if len(pairs) > len(set(bridge.of_file.values())):
        raise UserError(
            "The label map merges other labels for one model than for the other. Score them apart."
        )
    places = {bridge.of_file[label]: first.of_file[label] for label in labels}
    for number, name in enumerate(bridge.classes):
        if number not in places:
            if name not in classes:
                classes.append(name)
            places[number] = classes.index(name)
    return np.array([places[number] for number in bridge.of_model])


def overlap(model: Ensemble, texts: list[str]) -> tuple[Flags, Flags] | None:
    """Mark the copies of the model's training posts and of its dev posts, if it knows them."""
    return (model.seen.has(texts, "train"), model.seen.has(texts, "dev")) if model.seen else None


def seen_counts(found: tuple[Flags, Flags] | None) -> Json:
    """Count the rows that a model was trained on, and the others that it was tuned on."""
    if not found:
        return {"trained_on": None, "tuned_on": None}
    trained, tuned = found
    return {"trained_on": int(trained.sum()), "tuned_on": int((tuned & ~trained).sum())}


def _answers(model: Ensemble, prediction: Prediction, classes: Ints, target: Target) -> Answers:
    """Convert a prediction to the table's classes. `classes` has the position of each of the model's."""
    own, given, merged = prediction.probabilities, prediction.answers, np.eye(target.size)[classes]
    predicted = (given @ merged > 0).astype(np.int8) if target.multilabel else classes[given]
    probabilities = np.minimum(own @ merged, 1)
    review = prediction.review if model.system.reviews else None
    return Answers(predicted, target.confidence(probabilities, predicted), probabilities, review)


def _harmless(model: Ensemble) -> str | None:
    return harmless_among(model.manifest.labels, model.manifest.columns.get("label", ()))


def _positive(model: Ensemble, bridge: LabelAlignment, sizes: Ints, stated: str | None) -> int:
    """Return the class that is looked for: the stated one, the model's own, or the rarest harmful one."""
    if stated is not None:
        numbers = {casefold(label): number for label, number in bridge.of_file.items()}
        numbers = {casefold(name): number for number, name in enumerate(bridge.classes)} | numbers
        if casefold(stated) not in numbers:
            raise UserError(
                f'positive: there is no label "{stated}". Choose from: {join_names(bridge.classes)}.'
            )
        return numbers[casefold(stated)]
    if model.system.decision.label is not None:
        return int(bridge.of_model[model.system.decision.label])
    labels = model.manifest.labels
    if (
        model.manifest.positive in labels
        and sizes[own := bridge.of_model[labels.index(model.manifest.positive)]]
    ):
        return int(own)
    if model.manifest.target.multilabel:
        return int(sizes.argmax())
    harmful = harmful_among(labels, _harmless(model))
    rows = model.seen.class_rows if model.seen else sizes[bridge.of_model]
    rarest_first = bridge.of_model[np.lexsort((rows, ~np.isin(labels, harmful)))]
    return int(rarest_first[(sizes[rarest_first] > 0).argmax()])
