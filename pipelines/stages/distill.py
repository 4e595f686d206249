"""The `distill` stage."""

from pipelines.command import Command
from pipelines.scoreboard import student
from pipelines.stages.export import export
from study.core.terminal import out
from study.engine.stages import distill as stage
from study.spec.model import STUDENT


def distill(command: Command) -> None:
    """Train one model for each task on the chosen system's soft labels, and export it."""
    if stage.distill(command):
        for plan in command.plans():
            out.print(f"{plan.name}: {student(command.analysis(plan).results)}")
        export(command, STUDENT)
