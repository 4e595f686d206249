"""The `analyze` stage."""

import shutil
from pathlib import Path
from typing import Any

from pipelines.command import Command
from pipelines.scoreboard import print_scores
from study.analysis.curves import stepped
from study.analysis.task import TaskAnalysis, analyze_task
from study.core.metrics import METRICS
from study.core.terminal import out
from study.engine.evidence import gather
from study.engine.plan import Plan
from study.report.write import write_report


def analyze(command: Command, folder: Path | None = None) -> None:
    """Build every system from the finished members, choose on dev, and log the report."""
    spec, store, plans = command.spec, command.store, command.plans()
    analyses = {plan.name: analysis_of(command, plan) for plan in plans}
    with store.files.writing(command.run_id, seal=False) as logged:
        results = write_report(spec, analyses, {plan.name: plan.data for plan in plans}, logged)
        if folder:
            shutil.copytree(logged, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for name, task in results["tasks"].items():
        store.log_metrics(command.run_id, _points(name, task))
        store.set_tags(command.run_id, {f"study.chosen.{name}": task["chosen"]})
        print_scores(name, task, spec.tasks[name].metric)
    report = (
        (folder.resolve() / "report.html")
        if folder
        else store.artifact_location(command.run_id, "report.html")
    )
    out.print(f"Report: {report}")


def analysis_of(command: Command, plan: Plan) -> TaskAnalysis:
    return analyze_task(plan.spec, plan.name, gather(command.store, plan))


def _points(name: str, task: dict[str, Any]) -> list[tuple[str, float, int]]:
    """The chosen system's scores and the curves, which the MLflow UI can overlay between studies."""
    chosen = task["systems"].get(task["chosen"], {})
    scores = [
        (f"{name}/{split}_{metric}", chosen[split][metric], 0)
        for split in ("dev", "test")
        for metric in METRICS
        if chosen.get(split)
    ]
    curves = stepped(task).items()
    return scores + [
        (f"{name}/{curve}", value, size) for curve, points in curves for size, value in points.items()
    ]
