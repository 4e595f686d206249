"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import Command
from pipelines.stages.analyze import analyze
from pipelines.stages.export import export, export_students
from study.core.terminal import out
from study.engine.format import Artifact
from study.engine.stages.train import train
from study.spec.saving import to_yaml


def run(command: Command, folder: Path | None = None) -> None:
    planner = command.planner
    (planner.train if planner else train)(command)
    analyze(command, folder)
    if planner and folder:
        (folder / Artifact.PLAN).write_text(to_yaml(planner.spec), "utf-8")
        out.print(f"Plan: {folder.resolve() / Artifact.PLAN}")
    if not command.problems():
        if command.spec.distill:
            export_students(command)
        if command.spec.export:
            export(command, promote=command.spec.export.promote)
    if planner and planner.interrupted:
        raise KeyboardInterrupt
