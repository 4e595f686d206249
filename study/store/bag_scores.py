"""The summary on the run that groups a task's bags."""

import numpy as np

from study.plan.plan import Plan
from study.store.contract import Store
from study.store.evidence import gather


def log_bag_scores(store: Store, plan: Plan) -> None:
    """Log each family's number of finished members, their soft vote's dev score, and their mean score."""
    metric, y_true, score = plan.task.metric, plan.data.targets("dev"), plan.data.target.score
    summary: dict[str, float] = {}
    for family, bag in gather(store, plan).bags.items():
        if probas := [member.probabilities["dev"] for member in bag]:
            summary |= {
                f"{family}/members": len(probas),
                f"{family}/dev_{metric}": score(y_true, np.mean(probas, 0, dtype=float), metric),
                f"{family}/member_dev_{metric}": float(np.mean([score(y_true, p, metric) for p in probas])),
            }
    if summary:
        run = store.get(store.folder(plan.name, "bag"))
        points = [(name, value, 0) for name, value in summary.items() if run.data.metrics.get(name) != value]
        store.log_metrics(run.info.run_id, points)
