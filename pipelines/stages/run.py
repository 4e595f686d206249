"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import Command
from pipelines.stages.analyze import analyze
from pipelines.stages.export import export
from study.engine.stages.train import train
from study.spec.model import STUDENT


def run(command: Command, folder: Path | None = None) -> None:
    train(command)
    analyze(command, folder)
    if command.spec.distill and not command.problems():
        export(command, STUDENT)
    if command.spec.export and not command.problems():
        export(command)
