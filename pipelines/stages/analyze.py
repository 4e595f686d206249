"""The `analyze` stage."""

from pathlib import Path

from pipelines.command import open_command
from pipelines.scoreboard import print_scores
from study.core.terminal import out
from study.engine.stages.report import log_report
from study.plan.setup import Setup
from study.run import Study, analyze_stored
from study.tracking.store import MlflowStore


def analyze(setup: Setup, folder: Path | None = None) -> None:
    with open_command(setup, "analyze", reads_inputs=False) as command:
        show_report(analyze_stored(command), folder)


def show_report(study: Study[MlflowStore], folder: Path | None) -> None:
    """Log the report, and print each task's scores and where the page is."""
    command = study.engine
    for name, task in log_report(command, study.analyses, folder)["tasks"].items():
        print_scores(name, task, command.spec.tasks[name].metric)
    logged = command.store.artifact_location(command.run_id, "report.html")
    out.print(f"Report: {folder.resolve() / 'report.html' if folder else logged}")
