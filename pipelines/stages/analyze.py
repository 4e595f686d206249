"""The `analyze` stage."""

from pathlib import Path

from pipelines.command import Command
from pipelines.scoreboard import print_scores
from study.core.terminal import out
from study.engine.speeds import record_speeds
from study.engine.stages.report import log_report


def analyze(command: Command, folder: Path | None = None) -> None:
    """Build every system from the finished members, choose on dev, and log the report."""
    record_speeds(command)
    for name, task in log_report(command, folder)["tasks"].items():
        print_scores(name, task, command.spec.tasks[name].metric)
    report = (
        (folder.resolve() / "report.html")
        if folder
        else command.store.artifact_location(command.run_id, "report.html")
    )
    out.print(f"Report: {report}")
