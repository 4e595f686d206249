"""The `analyze` stage."""

from pathlib import Path

from pipelines.command import open_command
from pipelines.scoreboard import print_outcome
from study.engine.engine import Engine
from study.engine.stages.report import log_report
from study.plan.setup import Setup
from study.report.page import PAGE
from study.run import analyze_stored
from study.tracking.store import MlflowStore


def analyze(setup: Setup, folder: Path | None = None) -> None:
    with open_command(setup, "analyze", reads_inputs=False) as command:
        report = log_report(command, analyze_stored(command).analyses, folder)
        print_outcome(report.results, page_location(command, folder))


def page_location(command: Engine[MlflowStore], folder: Path | None) -> str:
    return str(folder.resolve() / PAGE) if folder else command.store.artifact_location(command.run_id, PAGE)
