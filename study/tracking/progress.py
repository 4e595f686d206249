"""How far each task of a store has come."""

import time
from collections import defaultdict
from statistics import fmean
from typing import Any

from mlflow.entities import Run

from study.plan.estimate import planned_jobs
from study.plan.plan import Plan
from study.store.evidence import student_jobs
from study.store.format import Tag
from study.store.records import find_members
from study.tracking.store import MlflowStore

STATES = {"done": "FINISHED", "running": "RUNNING", "failed": "FAILED"}


def task_status(store: MlflowStore, plan: Plan) -> dict[str, Any]:
    """Count members by state. An unfinished search counts at its most, a refit or student once begun."""
    datas = dict.fromkeys([plan.labelled, plan.fingerprint])
    runs = [run for data in datas for run in store.find({Tag.DATA: data}, status=None)]
    latest = {run.data.tags[Tag.MEMBER_KEY]: run for run in runs}
    stages = planned_jobs(plan)
    jobs = [*stages["bag"], *stages["ablate"], *(job for job in stages["refit"] if job.key in latest)]
    jobs += student_jobs(store, plan)[-1:]
    done = find_members(store, jobs)
    states = [
        (job.family_name, "FINISHED" if job.key in done else _unfinished(latest.get(job.key))) for job in jobs
    ]
    for family in plan.searched:
        tried = [run for run in latest.values() if run.data.tags.get(Tag.SEARCH) == plan.search_key(family)]
        states += [(family, run.info.status) for run in tried]
        most = 0 if family in plan.outcomes else sum(job.family_name == family for job in stages["search"])
        states += [(family, "WAITING")] * (most - len(tried))
    counts = {name: sum(state == wanted for _, state in states) for name, wanted in STATES.items()}
    left = [family for family, state in states if state != "FINISHED"]
    return counts | {
        "waiting": len(states) - sum(counts.values()),
        "seconds_left": _seconds_left(store, plan, left, runs),
    }


def _unfinished(run: Run | None) -> str:
    """Return the state of a member that isn't done. One whose finished run lacks files is due again."""
    return run.info.status if run and run.info.status != "FINISHED" else "WAITING"


def projected_seconds(store: MlflowStore, run: Run) -> float | None:
    """Estimate a running member's total time. Its pace leaves out start-up, so it needs two reports."""
    history = store.client.get_metric_history(run.info.run_id, "progress")
    reports = dict(sorted((point.timestamp, point.value) for point in history))  # a batch shares a time
    if len(set(reports.values())) < 2:
        return None
    first, last = min(reports), max(reports)
    pace = (last - first) / (reports[last] - reports[first])
    return float(last - run.info.start_time + pace * (1 - reports[last])) / 1000


def _seconds_left(store: MlflowStore, plan: Plan, left: list[str], runs: list[Run]) -> float | None:
    """Estimate the time left from each family's finished runs, or else its running ones, if it has any."""
    timed, paced, workers, headway = defaultdict(list), defaultdict(list), 0, 0.0
    for run in runs:
        family = run.data.tags[Tag.FAMILY]
        if run.info.status == "FINISHED" and Tag.UNPACKED not in run.data.tags:
            timed[family].append((run.info.end_time - run.info.start_time) / 1000)
        elif run.info.status == "RUNNING":
            workers += 1
            headway += time.time() - run.info.start_time / 1000
            if projected := projected_seconds(store, run):
                paced[family].append(projected)
    seconds = {family: fmean(found) for family, found in (paced | timed).items()}
    if left and not seconds:
        return None
    total = sum(seconds.get(family, min(seconds.values())) for family in left)
    return max(total - headway, 0) / (workers or plan.spec.launcher.workers or 1)
