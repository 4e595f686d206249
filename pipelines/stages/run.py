"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import shown_tables, tracking_for
from pipelines.stages.analyze import show_report
from study.core.terminal import out
from study.engine.processes.launchers import workers_ahead
from study.plan.setup import Setup
from study.run import Study, run_study
from study.spec.saving import to_yaml
from study.store.format import Artifact
from study.tracking.publishing import register
from study.tracking.store import MlflowStore


def run(setup: Setup, started: float, folder: Path | None = None) -> None:
    def report(study: Study[MlflowStore]) -> None:
        show_report(study, folder)
        if setup.spec.time and folder:
            (folder / Artifact.PLAN).write_text(to_yaml(study.engine.spec), "utf-8")
            out.print(f"Plan: {folder.resolve() / Artifact.PLAN}")

    with (
        workers_ahead(setup.spec, *MlflowStore.needs),
        tracking_for(setup.spec.name) as tracking,
        run_study(setup.spec, shown_tables(setup, tracking), tracking, started, report, register) as study,
    ):
        if study.interrupted:
            raise KeyboardInterrupt
