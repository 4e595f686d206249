"""Where the chosen system goes wrong: by class, by confidence, by slice and by post."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.analysis.bootstrap import Bootstrap
from study.analysis.splits import Json, Split
from study.core.metrics import Floats, Ints, Metric, confusion, per_class
from study.data.task import SLICE, TaskData
from study.ensembles.combiner import Votes
from study.ensembles.system import disagreement

BINS = 10
MOST_SLICE_VALUES = 20
POSTS = 10
POST_LENGTH = 1000


def diagnosis(rows: pd.DataFrame, split: Split, probabilities: Floats, metric: Metric) -> Json:
    predicted, classes = probabilities.argmax(-1), probabilities.shape[1]
    by_class = split.by_row.measuring({"": lambda counts: np.stack(per_class(counts), -1)}).fixed(predicted)[
        ""
    ]
    intervals = by_class.interval()
    return {
        "confusion": confusion(split.truth, predicted, classes).astype(int).tolist(),
        "classes": [
            {"rows": int((split.truth == label).sum())}
            | {
                name: {"value": float(by_class.value[label, place]), "interval": intervals[label][place]}
                for place, name in enumerate(("precision", "recall", "f1"))
            }
            for label in range(classes)
        ],
        "reliability": reliability(probabilities, split.truth),
        "slices": {
            column.removeprefix(SLICE): [
                {"value": value, "values": values, "rows": len(at)}
                | {"score": _slice_score(split.truth[at], predicted[at], split, metric)}
                for value, values, at in _slices(rows[column])
            ]
            for column in rows
            if column.startswith(SLICE)
        },
    }


def reliability(probabilities: Floats, truth: Ints) -> Json:
    """Accuracy against confidence, in equal bins, and the expected calibration error."""
    confidence, right = probabilities.max(-1), probabilities.argmax(-1) == truth
    place = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        {
            "rows": int(at.sum()),
            "confidence": float(confidence[at].mean()),
            "accuracy": float(right[at].mean()),
        }
        for at in (place == number for number in np.unique(place))
    ]
    error = sum(part["rows"] * abs(part["accuracy"] - part["confidence"]) for part in bins) / len(truth)
    return {"bins": bins, "error": error}


def posts(data: TaskData, probabilities: Floats, votes: Votes) -> Json:
    """From dev, because whoever reads test's mistakes starts deciding by them."""
    rows, predicted = data.splits["dev"], probabilities.argmax(-1)
    confidence, discord = probabilities.max(-1), disagreement(votes)

    def highest(ranking: Floats) -> list[Json]:
        return [
            {
                "id": rows["id"].iloc[at],
                "text": text
                if len(text := rows["text"].iloc[at]) <= POST_LENGTH
                else text[:POST_LENGTH] + "…",
                "label": rows["label"].iloc[at],
                "predicted": data.labels[predicted[at]],
                "confidence": float(confidence[at]),
                "disagreement": float(discord[at]),
            }
            for at in np.lexsort((confidence, -ranking))[:POSTS]
            if ranking[at] > 0
        ]

    return {"wrong": highest(confidence * (predicted != data.targets("dev"))), "disputed": highest(discord)}


def _slices(column: pd.Series) -> Iterator[tuple[str | None, int, Ints]]:
    """Each common value with a count of 1 and its rows, then None with the count and rows of all the rest."""
    numbers, values = pd.factorize(column.fillna(""), sort=True)
    common = np.argsort(-np.bincount(numbers), kind="stable")[:MOST_SLICE_VALUES]
    for number in common:
        yield str(values[number]), 1, np.flatnonzero(numbers == number)
    if len(values) > len(common):
        yield None, len(values) - len(common), np.flatnonzero(~np.isin(numbers, common))


def _slice_score(truth: Ints, predicted: Ints, split: Split, metric: Metric) -> Json:
    # Classes that the slice lacks don't change its score, and only cost time.
    classes, numbers = np.unique([truth, predicted], return_inverse=True)
    draws = Bootstrap(numbers[0], len(classes), split.by_row.resamples, split.by_row.seed)
    return draws.fixed(numbers[1])[metric].as_score()
