"""The `analyze` stage."""

from pathlib import Path

from pipelines.command import Command, open_command
from pipelines.scoreboard import print_scores
from study.core.terminal import out
from study.engine.stages.report import log_report
from study.plan.setup import Setup


def analyze(setup: Setup, folder: Path | None = None) -> None:
    with open_command(setup, "analyze", reads_inputs=False) as command:
        report(command, folder)


def report(command: Command, folder: Path | None) -> None:
    """Build every system from the finished members, choose on dev, and log the report."""
    for name, task in log_report(command, folder)["tasks"].items():
        print_scores(name, task, command.spec.tasks[name].metric)
    logged = command.store.artifact_location(command.run_id, "report.html")
    out.print(f"Report: {folder.resolve() / 'report.html' if folder else logged}")
