"""Where the chosen system goes wrong: by class, by confidence, by slice and by post."""

import numpy as np
import pandas as pd

from study.analysis import slices
from study.analysis.bootstrap import Bootstrap
from study.analysis.splits import Json, Split
from study.core.metrics import Floats, Ints, Metric, average_precision
from study.core.targets import target_of
from study.data.label_sets import cells_of, shown_labels
from study.data.task import OWN_ID, SLICE, TaskData
from study.ensembles.combiner import Votes
from study.ensembles.decision import Decision
from study.ensembles.system import disagreement
from study.text import pairs

BINS = 10
MOST_SLICE_VALUES = 500
POSTS = 10
POST_LENGTH = 1000


def diagnosis(
    rows: pd.DataFrame,
    split: Split,
    probabilities: Floats,
    metric: Metric,
    positive: int,
    predicted: Ints,
) -> Json:
    """A slice's recall and false positives are those of the `positive` class."""
    truth, target = split.truth, split.target
    rows, probabilities, predicted = rows.iloc[split.rows], probabilities[split.rows], predicted[split.rows]
    others = None if split.is_whole else _slice_score(truth, predicted, split, metric)
    return {
        "confusion": target.counts(truth, predicted).astype(int).tolist(),
        "classes": by_class(split.by_row, predicted, probabilities),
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
        "copies": {"rows": split.copies, "others": others} if split.copies else None,
    }


def by_class(draws: Bootstrap, predicted: Ints, probabilities: Floats | None = None) -> list[Json]:
    target = draws.target
    scores = draws.measuring({"": lambda counts: np.stack(target.per_label(counts), -1)}).fixed(predicted)[""]
    intervals, wanted = scores.interval(), target.indicators(draws.truth)
    return [
        {"rows": int(wanted[:, label].sum())}
        | (
            {"average_precision": average_precision(wanted[:, label], probabilities[:, label])}
            if target.several and probabilities is not None
            else {}
        )
        | {
            name: {"value": float(scores.value[label, place]), "interval": intervals[label][place]}
            for place, name in enumerate(("precision", "recall", "f1"))
        }
        for label in range(draws.classes)
    ]


def reliability(probabilities: Floats, truth: Ints) -> Json:
    """Accuracy against confidence, in equal bins, and the expected calibration error.

    Of several labels only a post's likeliest counts, as the many that are surely absent would flatter both.
    """
    confidence = probabilities.max(-1)
    right = target_of(truth, probabilities.shape[1]).indicators(truth)[
        np.arange(len(truth)), probabilities.argmax(-1)
    ]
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


def posts(data: TaskData, probabilities: Floats, votes: Votes, decision: Decision) -> Json:
    """From dev, because whoever reads test's mistakes starts deciding by them."""
    rows, predicted = data.splits["dev"], decision.apply(probabilities)[0]
    confidence, discord = data.target.confidence(probabilities, predicted), disagreement(votes, decision)
    cells = cells_of(predicted, data.labels)

    def highest(ranking: Floats) -> list[Json]:
        return [
            shown_post(rows, at)
            | {
                "predicted": shown_labels(cells[at]),
                "confidence": float(confidence[at]),
                "disagreement": float(discord[at]),
            }
            for at in np.lexsort((confidence, -ranking))[:POSTS]
            if ranking[at] > 0
        ]

    is_wrong = ~data.target.agree(predicted, data.targets("dev"))
    return {"wrong": highest(confidence * is_wrong), "disputed": highest(discord)}


def shown_post(rows: pd.DataFrame, at: int) -> Json:
    row = rows.iloc[at]
    text = row["text"] if len(row["text"]) <= POST_LENGTH else row["text"][:POST_LENGTH] + "…"
    return {
        "id": row.get(OWN_ID) or row["id"],
        "text": pairs.shown(text),
        "label": shown_labels(row["label"]),
    }


def _slice_score(truth: Ints, predicted: Ints, split: Split, metric: Metric) -> Json | None:
    if len(np.unique(truth, axis=0)) < 2:
        return None
    if split.target.several:
        return (
            Bootstrap(truth, split.target.size, split.by_row.resamples, split.by_row.seed)
            .fixed(predicted)[metric]
            .as_score()
        )
    # Classes that the slice lacks don't change its score, and only cost time.
    classes, numbers = np.unique([truth, predicted], return_inverse=True)
    draws = Bootstrap(numbers[0], len(classes), split.by_row.resamples, split.by_row.seed)
    return draws.fixed(numbers[1])[metric].as_score()
