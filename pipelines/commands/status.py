"""The `status` command."""

import json
from collections import defaultdict
from typing import Any

from study.core.terminal import out
from study.plan.setup import Setup
from study.report.sections.findings import duration
from study.store.tasks import as_planned, begun_tasks, stored_specs
from study.store.tuning import load_plans
from study.tracking.faults import explained_faults
from study.tracking.processes.drivers import reap
from study.tracking.progress import task_status
from study.tracking.store import MlflowStore


def status(setup: Setup | None = None, as_json: bool = False) -> None:
    """Print each task's members and the time left, for one spec or for every study in the store."""
    spec = setup and setup.spec
    studies: dict[str, dict[str, Any]] = defaultdict(lambda: {"tasks": {}})
    with explained_faults():
        store = MlflowStore.existing()
        reap(store)
        for each in [begun_tasks(store, as_planned(store, spec))] if spec else stored_specs(store):
            for plan in load_plans(store, each):
                studies[each.name]["tasks"][plan.name] = task_status(store, plan)
    if as_json:
        print(json.dumps({"studies": studies}, indent=1))
        return
    for name, study in studies.items():
        for task, counts in study["tasks"].items():
            out.print(f"{name} {task}: {_summary(counts)}")
    if not studies:
        out.print("This store has no study yet.")


def _summary(counts: dict[str, Any]) -> str:
    members = ", ".join(f"{counts[state]} {state}" for state in ("done", "running", "failed", "waiting"))
    seconds = counts["seconds_left"]
    return members + (f"; about {duration(seconds)} left" if seconds else "")
