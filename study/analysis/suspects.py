"""The rows whose labels are likeliest to be wrong, by answers from models that never saw them."""

import pandas as pd

from study.core.metrics import Floats, Ints
from study.data.labels.cells import answers_in
from study.data.picks import SUGGESTED
from study.data.task import TaskData
from study.text.copies import copy_numbers


def suspects(
    rows: pd.DataFrame, data: TaskData, probabilities: Floats, answers: Ints, count: int | None = None
) -> pd.DataFrame:
    """Rank the `count` most suspect rows, or without a count all that the model or a copy disputes.

    The score is the probability that the given label is wrong, or, if multilabel, its least likely choice.
    Among many classes, that ranks better than a margin does.
    """
    target = data.target
    given = answers_in(rows["label"], data.labels, target)
    conflicts = rows["label"].groupby(copy_numbers(rows["text"].tolist())).transform("nunique") > 1
    found = pd.DataFrame(
        {
            SUGGESTED: target.named(answers, data.labels),
            "score": 1 - target.confidence(probabilities, given),
            "conflicting_copy": conflicts.to_numpy(),
        },
        rows.index,
    )
    if not count:
        found = found[~target.agree(answers, given) | found["conflicting_copy"]]
    return found.sort_values("score", ascending=False, kind="stable")[:count]
