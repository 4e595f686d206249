"""A saved model's answers on a labelled table: scores, slices, mistakes, and another system beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from study.analysis.sections.diagnosis import POSTS, by_class, shown_post
from study.analysis.stats import slices
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.rates import automatic_part, rate_of
from study.analysis.stats.roc import area_under, matched_recall
from study.analysis.stats.splits import Json
from study.core.metrics import Flags, Floats, Ints
from study.core.rates import LEVEL
from study.core.targets import target_of
from study.data.labels.cells import cells_of, shown_labels
from study.monitoring.other_system import Labelling, OtherAnswers

RESAMPLES = 1000
MOST_DIFFERING = 200  # posts that are listed


@dataclass(frozen=True)
class Answers:
    """One model's predictions, in the classes that the table is scored in."""

    predicted: Ints
    confidence: Floats
    probabilities: Floats
    review: Flags | None  # None if the model sends no post to review


def evaluation(rows: pd.DataFrame, table: Labelling, ours: Answers) -> Json:
    truth, target, predicted = table.truth, table.target, ours.predicted
    return {
        **breakdown(rows, table, ours),
        "scores": _scores(Bootstrap(truth, target.size, RESAMPLES, 0), predicted),
        "classes": by_class(target, truth, predicted, ours.probabilities),
        "routing": routing(table, ours),
    }


def breakdown(rows: pd.DataFrame, table: Labelling, ours: Answers) -> Json:
    """Return where the answers are wrong: by class, by slice, and in the most confident mistakes."""
    truth, target, predicted = table.truth, table.target, ours.predicted
    wrong, cells = np.flatnonzero(~target.agree(predicted, truth)), cells_of(predicted, table.classes)
    columns = slices.columns(rows)
    return {
        "rows": len(rows),
        "level": LEVEL,
        "labels": table.classes,
        "several_labels": target.multilabel,
        "positive": table.classes[table.positive],
        "confusion": target.counts(truth, predicted).astype(int).tolist(),
        "slices": {
            title: [
                {"value": value, **slices.rates(target, truth[at], predicted[at], table.positive)}
                for value, _, at in slices.parts(column)
            ]
            for title, column in columns.items()
        },
        "periods": [title for title, column in columns.items() if slices.are_periods(column)],
        "mistakes": [
            dict(shown_post(rows, at, cells[at], ours.confidence[at]))
            for at in wrong[np.argsort(-ours.confidence[wrong], kind="stable")[:POSTS]]
        ],
    }


def routing(table: Labelling, model: Answers) -> Json | None:
    if model.review is None:
        return None
    wanted, flagged = (
        table.target.indicators(each)[:, table.positive] for each in (table.truth, model.predicted)
    )
    return dict(
        automatic_part(model.review, table.target.agree(model.predicted, table.truth), wanted, flagged)
    )


def comparison(
    rows: pd.DataFrame, table: Labelling, ours: Answers, theirs: OtherAnswers, confidence: Floats | float = 0
) -> Json:
    """Set the model beside another system, on the rows that it answered and in the classes that it knows.

    `confidence` is the other's in each answer, if it has one.
    """
    both, classes, sought = np.flatnonzero(theirs.answered), table.classes, theirs.sought
    truth, predicted, others = table.truth[both], ours.predicted[both], theirs.predicted
    wanted, flagged = (table.has_any(each, sought) for each in (truth, predicted))
    label, cells = " or ".join(classes[number] for number in sought), cells_of(predicted, classes)
    if others is None:
        classes = [f"not {label}" if len(sought) == 1 else f"neither {label.replace(' or ', ' nor ')}", label]
        truth, predicted, others = (each.astype(int) for each in (wanted, flagged, theirs.flagged))
    draws, agree = Bootstrap(truth, len(classes), RESAMPLES, 0), target_of(truth, len(classes)).agree
    one, other, named = draws.fixed(predicted), draws.fixed(others), cells_of(others, classes)
    differing = np.flatnonzero(~agree(predicted, others))
    differing = differing[np.argsort(-(ours.confidence[both] + confidence)[differing], kind="stable")]
    return {
        "rows": len(both),
        "labels": classes,
        "this_scores": _scores(draws, predicted),
        "scores": _scores(draws, others),
        "difference": {metric: (one[metric] - other[metric]).as_difference() for metric in one},
        "differing": len(differing),
        "only_this_right": int(agree(predicted, truth)[differing].sum()),
        "only_other_right": int(agree(others, truth)[differing].sum()),
        "positive": label,
        "flagging": _flagging(wanted, flagged, ours.probabilities[both][:, sought].sum(1), theirs),
        "posts": [
            {
                **shown_post(rows, both[at], cells[at], ours.confidence[both[at]]),
                "other": shown_labels(named[at]),
            }
            for at in differing[:MOST_DIFFERING]
        ],
    }


def _flagging(wanted: Flags, flagged: Flags, scores: Floats, theirs: OtherAnswers) -> Json | None:
    """Compare how the two find the sought posts, if the rows have both those and others."""
    if wanted.all() or not wanted.any():
        return None
    found: Json = {
        side: {"recall": rate_of(flags[wanted]), "false_positive_rate": rate_of(flags[~wanted])}
        for side, flags in {"this": flagged, "other": theirs.flagged}.items()
    }
    found |= {"matched": matched_recall(scores, wanted, theirs.flagged, RESAMPLES), "roc_auc": None}
    if theirs.scores is not None:
        one, other = (area_under(each, wanted, RESAMPLES) for each in (scores, theirs.scores))
        areas = {"this": one.as_score(), "other": other.as_score()}
        found["roc_auc"] = areas | {"difference": (one - other).as_difference()}
    return found


def _scores(draws: Bootstrap, predicted: Ints) -> Json:
    scores = {metric: estimate.as_score() for metric, estimate in draws.fixed(predicted).items()}
    return scores | {"accuracy": rate_of(draws.target.agree(predicted, draws.truth))}
