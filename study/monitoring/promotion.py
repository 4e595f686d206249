"""Whether a new model may take an alias from its holder, by dev rows that neither trained on."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from study.analysis.results import OldAndNew
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.totals import Totals
from study.core.metrics import METRIC_TITLES, Floats, Ints, Metric, mean_f1
from study.core.points import Points
from study.data.labels.cells import answers_in
from study.data.names import pluralize
from study.data.task import TaskData
from study.report.monitoring.comparison import gap

FEWEST_ROWS = 30
TOLERATED = 0.03  # the evidence must rule out any greater loss
RESAMPLES = 1000


class Verdict(NamedTuple):
    promotes: bool
    reason: str
    is_worse: bool = False  # beyond noise
    scores: OldAndNew | None = None


def compare_models(
    data: TaskData, new: pd.Series, held: pd.Series, metric: Metric, holder: str, rows: str = "dev row"
) -> Verdict:
    """Compare two models' labels for dev. Each is missing where that model has no out-of-sample answer."""
    both = (new.notna() & held.notna()).to_numpy()
    truth = data.splits["dev"]["label"][both]
    where = f"{pluralize(len(truth), rows)} that neither trained on"
    if len(truth) < FEWEST_ROWS or truth.nunique() < 2:
        lack = "too few" if len(truth) < FEWEST_ROWS else "all of one class"
        return Verdict(False, f"It can't be compared with {holder}: the {where} are {lack}.")
    true, *answers = (_numbered(cells, data) for cells in (truth, new[both], held[both]))
    draws = Bootstrap(true, len(data.labels) + (true.ndim == 1), RESAMPLES, 0)
    ours, theirs = (draws.estimate(partial(_f1, metric), each) for each in answers)
    low, high = (ours - theirs).interval(lowest=-1)
    score, rival = Points(float(ours.value)), Points(float(theirs.value))
    if high < 0 or low > 0:
        finding = f"It is clearly {'worse' if high < 0 else 'better'}: {gap((low, high))}."
    elif low >= -TOLERATED:
        finding = f"It is about as good: {gap((low, high))}."
    else:
        finding = (
            f"It could be as much as {Points(-low)} points worse, and the limit is {100 * TOLERATED:g}. "
            "More labelled rows would narrow that."
        )
    scores = f"it scores {score} {METRIC_TITLES[metric]} against {rival} for {holder}"
    figures: OldAndNew = {
        "rows": len(truth),
        "old": rival.value,
        "new": score.value,
        "difference": {"value": score.value - rival.value, "interval": [low, high]},
    }
    return Verdict(high >= 0 and low >= -TOLERATED, f"On {where}, {scores}. {finding}", high < 0, figures)


def _numbered(cells: pd.Series, data: TaskData) -> Ints:
    """Number the labels. A class that the rows lack gets the next number, and so is simply wrong."""
    answers = answers_in(cells, data.labels, data.target)
    return np.where(answers < 0, len(data.labels), answers)


def _f1(metric: Metric, totals: Totals) -> Floats:
    """Return F1 over the rows' classes, as macro F1 would also count one that only one model names."""
    hits, actual, called, _ = totals
    return mean_f1(hits, actual, called * (actual > 0) if metric == "macro_f1" else called, metric)
