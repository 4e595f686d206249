"""The `distill` stage."""

from pipelines.command import Command
from pipelines.stages.export import export
from study.engine.stages import distill as stage
from study.spec.model import STUDENT


def distill(command: Command) -> None:
    """Train one model for each task on the chosen system's soft labels, and export it."""
    if stage.distill(command):
        export(command, STUDENT)
