"""The summary on the run that groups a task's bags."""

import numpy as np

from study.plan.plan import Plan
from study.store.contract import Store
from study.store.evidence import gather


def log_bag_scores(store: Store, plan: Plan) -> None:
    """For each family: its finished members, their soft vote's dev score, and their mean one."""
    metric, truth, score = plan.task.metric, plan.data.targets("dev"), plan.data.target.score
    summary: dict[str, float] = {}
    for family, bag in gather(store, plan).bags.items():
        if votes := [member.probabilities["dev"] for member in bag]:
            summary |= {
                f"{family}/members": len(votes),
                f"{family}/dev_{metric}": score(truth, np.mean(votes, 0, dtype=float), metric),
                f"{family}/member_dev_{metric}": float(np.mean([score(truth, v, metric) for v in votes])),
            }
    if summary:
        run = store.get(store.folder(plan.name, "bag"))
        points = [(name, value, 0) for name, value in summary.items() if run.data.metrics.get(name) != value]
        store.log_metrics(run.info.run_id, points)
