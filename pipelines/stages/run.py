"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import shown_tables, tracking_for
from pipelines.stages.analyze import report
from study.core.terminal import out
from study.engine.processes.launchers import workers_ahead
from study.plan.setup import Setup
from study.run import run_study
from study.spec.saving import to_yaml
from study.store.format import Artifact
from study.tracking.publishing import publish, publish_students
from study.tracking.store import MlflowStore


def run(setup: Setup, started: float, folder: Path | None = None) -> None:
    with (
        workers_ahead(setup.spec, *MlflowStore.needs),
        tracking_for(setup.spec.name) as tracking,
        run_study(setup.spec, shown_tables(setup, tracking), tracking, started) as study,
    ):
        report(engine := study.engine, folder)
        if setup.spec.time and folder:
            (folder / Artifact.PLAN).write_text(to_yaml(engine.spec), "utf-8")
            out.print(f"Plan: {folder.resolve() / Artifact.PLAN}")
        study.trained.require()
        if engine.spec.distill:
            publish_students(engine)
        if engine.spec.export:
            publish(engine, engine.spec.export)
        if study.interrupted:
            raise KeyboardInterrupt
