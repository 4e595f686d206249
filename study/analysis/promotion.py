"""Whether a new model may take an alias from its holder. Both are judged on dev rows that neither fitted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from study.analysis.bootstrap import Bootstrap
from study.analysis.members import collapsed
from study.core.metrics import Metric
from study.core.points import Points
from study.core.targets import Classes, LabelSets
from study.data.label_sets import answers_in, is_set, tally
from study.data.names import counted

FEWEST_SHARED = 30  # rows
RESAMPLES = 1000


class Verdict(NamedTuple):
    promotes: bool
    reason: str


def has_collapsed(truth: pd.Series, answers: pd.Series) -> bool:
    (true, given), classes = _numbered(truth, answers)
    return truth.nunique() > 1 and bool(collapsed(given, true, classes))


def judged(truth: pd.Series, new: pd.Series, held: pd.Series, metric: Metric, holder: str) -> Verdict:
    """From labels on the same rows. `held` has the holder's, and lacks one where it has no honest answer."""
    comparison = _compared(truth[held.notna()], new[held.notna()], held.dropna(), metric, holder)
    if has_collapsed(truth, new):
        collapse = (
            f"It has collapsed: on {counted(len(truth), 'dev row')}, it does hardly better than a guess."
        )
        return Verdict(False, f"{collapse} {comparison.reason}")
    return comparison


def _compared(truth: pd.Series, new: pd.Series, held: pd.Series, metric: Metric, holder: str) -> Verdict:
    if len(truth) < FEWEST_SHARED or truth.nunique() < 2:
        return Verdict(
            True,
            f"It shares {counted(len(truth), 'out-of-sample row')} with {holder}, too few to tell which is "
            "better. Compare them on new posts with `study evaluate --against`.",
        )
    (true, *answers), classes = _numbered(truth, new, held)
    draws = Bootstrap(true, classes, RESAMPLES, 0)
    ours, theirs = (draws.fixed(each)[metric] for each in answers)
    low, high = (ours - theirs).interval(lowest=-1)
    score, rival = Points(float(ours.value)), Points(float(theirs.value))
    lead = Points(score.value - rival.value, (low, high), signed=True)
    finding = "worse beyond noise" if high < 0 else "better beyond noise" if low > 0 else "within noise"
    return Verdict(
        high >= 0,
        f"On {len(truth):,} dev rows that neither trained on, it scores {score} "
        f"{metric.replace('_f1', ' F1')} against {rival} for {holder}. That is {finding} "
        f"({lead.bounds} points).",
    )


def _numbered(*columns: pd.Series) -> tuple[np.ndarray, int]:
    """The columns' answers, as sets of labels if any is one."""
    cells = pd.concat(columns)
    labels = list(tally(cells))
    kind = LabelSets if any(map(is_set, cells.unique())) else Classes
    answers = answers_in(cells, labels, kind(len(labels)))
    return answers.reshape(len(columns), len(columns[0]), *answers.shape[1:]), len(labels)
