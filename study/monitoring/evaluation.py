"""A saved model's answers on a labelled table: scores, slices, mistakes, and another model beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from study.analysis.sections.diagnosis import POSTS, by_class, shown_post
from study.analysis.stats import slices
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.splits import Json
from study.core.metrics import Floats, Ints
from study.core.rates import LEVEL, rate
from study.data.labels.cells import cells_of, shown_labels

RESAMPLES = 1000
MOST_DIFFERING = 200  # posts that are listed


@dataclass(frozen=True)
class Answers:
    """One model's predictions, in the classes that the table is scored in."""

    predicted: Ints
    confidence: Floats
    trained_on: int | None  # how many of the rows; None if the model doesn't say
    tuned_on: int | None
    probabilities: Floats


def evaluation(
    rows: pd.DataFrame, truth: Ints, classes: list[str], positive: int, ours: Answers, theirs: Answers | None
) -> Json:
    draws, predicted = Bootstrap(truth, len(classes), RESAMPLES, 0), ours.predicted
    target = draws.target
    wrong, cells = np.flatnonzero(~target.agree(predicted, truth)), cells_of(predicted, classes)

    def post(at: int) -> Json:
        return dict(shown_post(rows, at, cells[at], ours.confidence[at]))

    results = {
        "rows": len(rows),
        "level": LEVEL,
        "labels": classes,
        "several_labels": target.multilabel,
        "positive": classes[positive],
        **_summary(draws, ours),
        "classes": by_class(target, truth, predicted, ours.probabilities),
        "confusion": target.counts(truth, predicted).astype(int).tolist(),
        "slices": {
            title: [
                {"value": value, **slices.rates(target, truth[at], predicted[at], positive)}
                for value, _, at in slices.parts(column)
            ]
            for title, column in slices.columns(rows).items()
        },
        "mistakes": [post(at) for at in wrong[np.argsort(-ours.confidence[wrong], kind="stable")[:POSTS]]],
        "against": None,
    }
    if theirs:
        one, other = draws.fixed(predicted), draws.fixed(theirs.predicted)
        differing = np.flatnonzero(~target.agree(predicted, theirs.predicted))
        others = cells_of(theirs.predicted, classes)
        differing = differing[np.argsort(-(ours.confidence + theirs.confidence)[differing], kind="stable")]
        results["against"] = _summary(draws, theirs) | {
            "difference": {metric: (one[metric] - other[metric]).as_difference() for metric in one},
            "differing": len(differing),
            "only_this_right": int(target.agree(predicted, truth)[differing].sum()),
            "only_other_right": int(target.agree(theirs.predicted, truth)[differing].sum()),
            "posts": [post(at) | {"other": shown_labels(others[at])} for at in differing[:MOST_DIFFERING]],
        }
    return results


def _summary(draws: Bootstrap, answers: Answers) -> Json:
    scores = {metric: estimate.as_score() for metric, estimate in draws.fixed(answers.predicted).items()}
    accuracy = rate(draws.target.agree(answers.predicted, draws.truth).sum(), len(draws.truth))
    return {
        "scores": scores | {"accuracy": accuracy},
        "trained_on": answers.trained_on,
        "tuned_on": answers.tuned_on,
    }
