"""Where the chosen system goes wrong: by class, by confidence, by slice and by post."""

import numpy as np
import pandas as pd

from study.analysis import slices
from study.analysis.bootstrap import Bootstrap
from study.analysis.splits import Json, Split
from study.core.metrics import Floats, Ints, Metric, confusion, per_class
from study.data.task import OWN_ID, SLICE, TaskData
from study.ensembles.combiner import Votes
from study.ensembles.system import disagreement

BINS = 10
MOST_SLICE_VALUES = 500
POSTS = 10
POST_LENGTH = 1000


def diagnosis(
    rows: pd.DataFrame, split: Split, probabilities: Floats, metric: Metric, positive: int = 0
) -> Json:
    """A slice's recall and false positives are those of the `positive` class."""
    truth, predicted = split.truth, probabilities.argmax(-1)
    return {
        "confusion": confusion(truth, predicted, probabilities.shape[1]).astype(int).tolist(),
        "classes": by_class(split.by_row, predicted),
        "reliability": reliability(probabilities, truth),
        "slices": {
            column.removeprefix(SLICE): [
                {"value": value, "values": values}
                | slices.rates(truth[at], predicted[at], positive)
                | {"score": _slice_score(truth[at], predicted[at], split, metric)}
                for value, values, at in slices.parts(rows[column], MOST_SLICE_VALUES)
            ]
            for column in rows
            if column.startswith(SLICE)
        },
    }


def by_class(draws: Bootstrap, predicted: Ints) -> list[Json]:
    scores = draws.measuring({"": lambda counts: np.stack(per_class(counts), -1)}).fixed(predicted)[""]
    intervals = scores.interval()
    return [
        {"rows": int((draws.truth == label).sum())}
        | {
            name: {"value": float(scores.value[label, place]), "interval": intervals[label][place]}
            for place, name in enumerate(("precision", "recall", "f1"))
        }
        for label in range(draws.classes)
    ]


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
            shown_post(rows, at)
            | {
                "predicted": data.labels[predicted[at]],
                "confidence": float(confidence[at]),
                "disagreement": float(discord[at]),
            }
            for at in np.lexsort((confidence, -ranking))[:POSTS]
            if ranking[at] > 0
        ]

    return {"wrong": highest(confidence * (predicted != data.targets("dev"))), "disputed": highest(discord)}


def shown_post(rows: pd.DataFrame, at: int) -> Json:
    row = rows.iloc[at]
    text = row["text"] if len(row["text"]) <= POST_LENGTH else row["text"][:POST_LENGTH] + "…"
    return {"id": row.get(OWN_ID) or row["id"], "text": text, "label": row["label"]}


def _slice_score(truth: Ints, predicted: Ints, split: Split, metric: Metric) -> Json | None:
    if len(set(truth)) < 2:
        return None
    # Classes that the slice lacks don't change its score, and only cost time.
    classes, numbers = np.unique([truth, predicted], return_inverse=True)
    draws = Bootstrap(numbers[0], len(classes), split.by_row.resamples, split.by_row.seed)
    return draws.fixed(numbers[1])[metric].as_score()
