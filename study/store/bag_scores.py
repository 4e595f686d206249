"""The summary on the run that groups a task's bags."""

import json
import re
from urllib.parse import urlencode

import numpy as np

from study.analysis.evidence import MemberResult
from study.plan.plan import Plan
from study.store.contract import Run, Store
from study.store.evidence import gather
from study.store.format import Tag

LINKS = re.compile(r"(\[Compare the members of [^]]*\]\(\S*\)\s*)*")
MOST_LINKED = 100  # runs, which fit in the longest note that MLflow takes


def log_bag_scores(store: Store, plan: Plan) -> None:
    """Log each family's number of finished members, their soft vote's dev score, and their mean score."""
    metric, y_true, score = plan.task.metric, plan.data.targets("dev"), plan.data.target.score
    summary: dict[str, float] = {}
    for family, bag in (bags := gather(store, plan).bags).items():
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
        _link_members(store, run, {family: bag for family, bag in bags.items() if len(bag) > 1})


def _link_members(store: Store, run: Run, bags: dict[str, list[MemberResult]]) -> None:
    """Link to the page that compares each bag's members, unless a person has described the run."""

    def link(family: str, bag: list[MemberResult]) -> str:
        runs = [member.run_id for member in bag[: MOST_LINKED // len(bags)]]
        lists = {"runs": runs, "experiments": [store.scope]}
        query = {key: json.dumps(ids, separators=(",", ":")) for key, ids in lists.items()}
        return f"[Compare the members of {family}](#/compare-runs?{urlencode(query)})"

    note, links = run.data.tags.get(Tag.NOTE, ""), "\n\n".join(link(*each) for each in bags.items())
    if store.link(run) and links != note and LINKS.fullmatch(note):
        store.set_tags(run.info.run_id, {Tag.NOTE: links})
