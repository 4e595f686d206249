"""Logging the analysis on the driver's run."""

import re
from pathlib import Path

from study.analysis.results import TaskResults, f1_scores
from study.analysis.sections.curves import curve_metrics
from study.analysis.stats.splits import SCORED
from study.analysis.task import TaskAnalysis
from study.core.files import copy_contents, write_texts
from study.engine.engine import Engine
from study.report.page import PAGE
from study.report.write import RESULTS, Report, write_report
from study.store.contract import Point, Store
from study.store.format import Tag
from study.store.tasks import task_runs

NOTE = "[Open the report]"


def log_report(
    engine: Engine[Store], analyses: dict[str, TaskAnalysis], folder: Path | None = None
) -> Report:
    """Log the report, and write it to the folder too if there is one."""
    store, plans = engine.store, engine.plans()
    with store.files.writing(engine.run_id, checked=False) as logged:
        report = write_report(engine.spec, analyses, {plan.name: plan.data for plan in plans}, logged)
        if folder:
            copy_contents(logged, folder)
    for name, task in report.results["tasks"].items():
        store.log_metrics(engine.run_id, _points(name, task))
        store.set_tags(engine.run_id, {Tag.CHOSEN + name: task["chosen"]})
    _point_to_report(engine)
    return report


def log_again(engine: Engine[Store], report: Report, folder: Path | None) -> None:
    """Replace the page and results.json, which are all that a promotion changes."""
    files = {path: text for path, text in report.texts().items() if path in (PAGE, RESULTS)}
    with engine.store.files.writing(engine.run_id, checked=False) as logged:
        for target in filter(None, [logged, folder]):
            write_texts(files, target)


def _point_to_report(engine: Engine[Store]) -> None:
    """Link to the report from the command's run and its tasks', unless a person has described them."""
    store = engine.store
    run = store.get(engine.run_id)
    note = f"{NOTE}({store.file_link(run, PAGE)})"
    store.set_tags(engine.run_id, {Tag.REPORT: PAGE, Tag.NAME: f"Report: {run.info.run_name}"})
    tasks = [each for name in engine.inputs for each in task_runs(store, engine.spec.name, name)]
    for each in (run, *tasks):
        if re.fullmatch(rf"({re.escape(NOTE)}\(\S*\))?", each.data.tags.get(Tag.NOTE, "")):
            store.set_tags(each.info.run_id, {Tag.NOTE: note})


def _points(name: str, task: TaskResults) -> list[Point]:
    """List the served scores and the curves as metrics, for the MLflow UI to overlay between studies."""
    curves = curve_metrics(task).items()
    points = [(f"{name}/{curve}", value, size) for curve, line in curves for size, value in line.items()]
    for split in SCORED:
        if task["chosen"] and (scores := task["systems"][task["chosen"]]["served"][split]):
            points += [(f"{name}/{split}_{metric}", value, 0) for metric, value in f1_scores(scores).items()]
    return points
