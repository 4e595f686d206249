"""Logging the analysis on the driver's run."""

from pathlib import Path
from typing import get_args

from study.analysis.curves import stepped
from study.analysis.splits import Json
from study.core.files import copy_contents
from study.core.metrics import Metric
from study.engine.engine import Engine
from study.report.write import write_report
from study.store.contract import Point, Store
from study.store.format import Tag


def log_report(engine: Engine[Store], folder: Path | None = None) -> Json:
    """Log the report, write it to the folder too if there is one, and return what results.json holds."""
    store, plans = engine.store, engine.plans()
    analyses = {plan.name: engine.analysis(plan) for plan in plans}
    with store.files.writing(engine.run_id, checked=False) as logged:
        results = write_report(engine.spec, analyses, {plan.name: plan.data for plan in plans}, logged)
        if folder:
            copy_contents(logged, folder)
    for name, task in results["tasks"].items():
        store.log_metrics(engine.run_id, _points(name, task))
        store.set_tags(engine.run_id, {Tag.CHOSEN + name: task["chosen"]})
    return results


def _points(name: str, task: Json) -> list[Point]:
    """The chosen system's scores as served, and the curves, for the MLflow UI to overlay between studies."""
    chosen = task["systems"][task["chosen"]]["served"] if task["chosen"] else {}
    scores = [
        (f"{name}/{split}_{metric}", chosen[split][metric], 0)
        for split in ("dev", "test")
        for metric in get_args(Metric)
        if metric in (chosen.get(split) or ())
    ]
    curves = stepped(task).items()
    return scores + [
        (f"{name}/{curve}", value, size) for curve, points in curves for size, value in points.items()
    ]
