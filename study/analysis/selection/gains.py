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
    """Return the weighted vote's log loss on dev, as F1 on a few hundred rows is too noisy to plan by."""
    target, soft_targets = data.target, data.soft_targets("dev").as_choices()
    metric: Metric = "weighted_f1" if target.multilabel else "macro_f1"
    probabilities = {name: target.as_choices(stack(bag, "dev")) for name, bag in bags.items() if bag}
    vote = Weighted.fit(probabilities, soft_targets.answers, metric, soft_targets.weights).predict(
        probabilities
    )
    right = vote[np.arange(len(soft_targets)), soft_targets.answers]
    return -float(np.mean(to_logits(right) * row_weights(soft_targets.answers, metric, soft_targets.weights)))
