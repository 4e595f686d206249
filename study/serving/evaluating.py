"""Scoring saved models on labelled rows whose labels may have other names."""

import numpy as np
import pandas as pd

from study.analysis.evaluation import Answers, evaluation
from study.analysis.splits import Json
from study.core.errors import UserError
from study.core.metrics import Ints
from study.data.label_map import Bridge, LabelMap, mapped
from study.data.names import fold, listed
from study.serving.ensemble import Ensemble
from study.serving.seen import hashes


def evaluate(
    model: Ensemble,
    rows: pd.DataFrame,
    label_map: LabelMap,
    positive: str | None = None,
    against: Ensemble | None = None,
) -> Json:
    """The rows have an `id`, a `text`, a `label` and any slices."""
    labels = sorted(set(rows["label"]))
    bridge = Bridge.between(labels, model.manifest.labels, label_map)
    classes, truth = list(bridge.classes), rows["label"].map(bridge.of_file).to_numpy()
    focus = _positive(model, bridge, truth, positive)
    other = against and _in_classes(against, labels, label_map, bridge, classes)
    texts = list(rows["text"])
    ours = _answers(model, texts, bridge.of_model)
    theirs = None if against is None else _answers(against, texts, np.asarray(other))
    results = evaluation(rows, truth, classes, focus, ours, theirs)
    notes = []
    if strange := [classes[number] for number in sorted(set(ours.predicted) - set(truth))]:
        notes.append(
            f"The model gives classes that no row has: {listed(strange)}. Macro F1 counts each as 0."
        )
    return results | {"notes": notes}


def _in_classes(
    model: Ensemble, labels: list[str], label_map: LabelMap, first: Bridge, classes: list[str]
) -> Ints:
    """The second model's classes as the first's, which gain any that are new. It may need no map."""
    known = set(map(fold, model.manifest.labels))
    fitting = {
        label: names for label, names in mapped(labels, label_map).items() if set(map(fold, names)) <= known
    }
    bridge = Bridge.between(labels, model.manifest.labels, fitting)
    if len({(first.of_file[label], bridge.of_file[label]) for label in labels}) > len(
        {*bridge.of_file.values()}
    ):
        raise UserError(
            "The label map merges other labels for one model than for the other. Score them apart."
        )
    places = {bridge.of_file[label]: first.of_file[label] for label in labels}
    for number, name in enumerate(bridge.classes):
        if number not in places:
            classes += [name] * (name not in classes)
            places[number] = classes.index(name)
    return np.array([places[number] for number in bridge.of_model])


def _answers(model: Ensemble, texts: list[str], classes: Ints) -> Answers:
    probabilities = model.probabilities(texts)[0]
    predicted = classes[model.system.decide(probabilities)[0]]
    confidence = (probabilities * (classes == predicted[:, None])).sum(1)
    if not model.seen:
        return Answers(predicted, confidence, None, None)
    trained, tuned = (np.isin(hashes(texts), posts) for posts in (model.seen.train, model.seen.dev))
    return Answers(predicted, confidence, int(trained.sum()), int((tuned & ~trained).sum()))


def _positive(model: Ensemble, bridge: Bridge, truth: Ints, stated: str | None) -> int:
    """The class that is being looked for: the operating point's, or else the one that was rarest in train."""
    if stated is not None:
        numbers = {fold(label): number for label, number in bridge.of_file.items()}
        numbers = {fold(name): number for number, name in enumerate(bridge.classes)} | numbers
        if fold(stated) not in numbers:
            raise UserError(f'positive: there is no label "{stated}". Choose from: {listed(bridge.classes)}.')
        return numbers[fold(stated)]
    if model.system.decision.label is not None:
        return int(bridge.of_model[model.system.decision.label])
    sizes = np.bincount(truth, minlength=len(bridge.classes))[bridge.of_model]
    rarest_first = bridge.of_model[np.argsort(model.seen.class_rows if model.seen else sizes, kind="stable")]
    return int(rarest_first[np.isin(rarest_first, truth)][0])
