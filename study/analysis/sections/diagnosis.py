"""Where the chosen system goes wrong: by class, by confidence, by slice and by post."""

import numpy as np
import pandas as pd

from study.analysis.results import ClassScores, DevPost, Diagnosis, Estimated, Post, Reliability
from study.analysis.selection.candidates import Candidate
from study.analysis.stats import slices
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.splits import Split
from study.core.metrics import Flags, Floats, Ints, average_precision, rates
from study.core.rates import exact_interval
from study.core.targets import Target
from study.data.labels.cells import cells_of, shown_labels
from study.data.task import OWN_ID
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.system import disagreement
from study.text import pairs

BINS = 10
MOST_SLICE_VALUES = 500
POSTS = 10
POST_LENGTH = 1000


def diagnosis(chosen: Candidate, name: str, split: Split, positive: int) -> Diagnosis:
    """Break down the errors. A slice's recall and false positives are those of the `positive` class."""
    truth, target, rows = split.truth, split.target, chosen.data.splits[name].iloc[split.rows]
    probabilities, predicted = chosen.probabilities[name][split.rows], chosen.served(name)[split.rows]
    columns = slices.columns(rows)
    others = None if split.is_whole else _slice_score(truth, predicted, split)
    return {
        "confusion": target.counts(truth, predicted).astype(int).tolist(),
        "classes": by_class(target, truth, predicted, probabilities),
        "reliability": reliability(probabilities, chosen.data.soft_targets(name).wanted(target)[split.rows]),
        "slices": {
            title: [
                {
                    "value": value,
                    "values": values,
                    **slices.rates(target, truth[at], predicted[at], positive),
                    "score": _slice_score(truth[at], predicted[at], split),
                }
                for value, values, at in slices.parts(column, MOST_SLICE_VALUES)
            ]
            for title, column in columns.items()
        },
        "periods": [title for title, column in columns.items() if slices.are_periods(column)],
        "copies": {"rows": split.copies, "others": others} if split.copies else None,
    }


def by_class(target: Target, truth: Ints, predicted: Ints, probabilities: Floats) -> list[ClassScores]:
    """Return each class's precision, recall and F1, with exact intervals.

    F1 is 2j / (1 + j), where j is the hits' share of the rows that have the class or were given it.
    """
    hits, actual, called = target.totals(target.counts(truth, predicted))
    union = exact_interval(hits, actual + called - hits)
    intervals = exact_interval(hits, called), exact_interval(hits, actual), 2 * union / (1 + union)
    scores = list(zip(rates(hits, actual, called), intervals, strict=True))
    classes: list[ClassScores] = []
    for label, wanted in enumerate(target.indicators(truth).T):
        precision, recall, f1 = (
            Estimated(value=float(values[label]), interval=bounds[label].tolist())
            for values, bounds in scores
        )
        found: ClassScores = {"rows": int(wanted.sum()), "precision": precision, "recall": recall, "f1": f1}
        if target.multilabel:
            found = {**found, "average_precision": average_precision(wanted, probabilities[:, label])}
        classes.append(found)
    return classes


def reliability(probabilities: Floats, wanted: Flags | Floats) -> Reliability:
    """Return accuracy against confidence, in equal bins, and the expected calibration error.

    If multilabel, only a post's likeliest label counts, as the many surely absent ones would flatter both.
    With annotators' votes, an answer is as right as its share of them.
    """
    confidence = probabilities.max(-1)
    right = wanted[np.arange(len(wanted)), probabilities.argmax(-1)]
    place = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        {
            "rows": int(at.sum()),
            "confidence": float(confidence[at].mean()),
            "accuracy": float(right[at].mean()),
        }
        for at in (place == number for number in np.unique(place))
    ]
    error = sum(part["rows"] * abs(part["accuracy"] - part["confidence"]) for part in bins) / len(wanted)
    return {"bins": bins, "error": error}


def posts(chosen: Candidate, member_probabilities: MemberProbabilities) -> dict[str, list[DevPost]]:
    """List the worst dev posts. Test's are not shown, as a reader would start deciding by them."""
    data, probabilities, decision = chosen.data, chosen.probabilities["dev"], chosen.system.decision
    predicted = decision.apply(probabilities)[0]
    confidence, disagreements = (
        data.target.confidence(probabilities, predicted),
        disagreement(member_probabilities, decision),
    )
    rows, cells = data.splits["dev"], cells_of(predicted, data.labels)

    def highest(ranking: Floats) -> list[DevPost]:
        return [
            {**shown_post(rows, at, cells[at], confidence[at]), "disagreement": float(disagreements[at])}
            for at in np.lexsort((confidence, -ranking))[:POSTS]
            if ranking[at] > 0
        ]

    is_wrong = ~data.target.agree(predicted, data.targets("dev"))
    return {"wrong": highest(confidence * is_wrong), "disputed": highest(disagreements)}


def shown_post(rows: pd.DataFrame, at: int, predicted: str, confidence: float) -> Post:
    row = rows.iloc[at]
    text = row["text"] if len(row["text"]) <= POST_LENGTH else row["text"][:POST_LENGTH] + "…"
    return {
        "id": row.get(OWN_ID) or row["id"],
        "text": pairs.shown(text),
        "label": shown_labels(row["label"]),
        "predicted": shown_labels(predicted),
        "confidence": float(confidence),
    }


def _slice_score(truth: Ints, predicted: Ints, split: Split) -> Estimated | None:
    if len(np.unique(truth, axis=0)) < 2:
        return None
    size = split.target.size
    if not split.target.multilabel:  # classes that the slice lacks don't change its score, and only cost time
        classes, (truth, predicted) = np.unique([truth, predicted], return_inverse=True)
        size = len(classes)
    draws = Bootstrap(truth, size, split.by_row.resamples, split.by_row.seed)
    return draws.fixed(predicted)[split.metric].as_score()
