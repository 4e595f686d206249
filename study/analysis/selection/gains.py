"""How well the finished members do together, in a measure that is quick and steady enough to plan by."""

from collections.abc import Mapping

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.pool import stack
from study.core.metrics import Metric
from study.data.task import TaskData
from study.ensembles.calibration import to_logits
from study.ensembles.weighted import Weighted, row_weights


def vote_loss(bags: Mapping[str, list[MemberResult]], data: TaskData) -> float:
    """The weighted vote's log loss on dev. F1 on a few hundred rows moves more by chance than by a family."""
    target, truth = data.target, data.soft_targets("dev").as_choices()
    aim: Metric = "weighted_f1" if target.multilabel else "macro_f1"
    votes = {name: target.as_choices(stack(bag, "dev")) for name, bag in bags.items() if bag}
    vote = Weighted.fit(votes, truth.answers, aim, truth.weights).predict(votes)
    right = vote[np.arange(len(truth)), truth.answers]
    return -float(np.mean(to_logits(right) * row_weights(truth.answers, aim, truth.weights)))
