"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import shown_tables, tracking_for
from pipelines.scoreboard import print_outcome
from pipelines.stages.analyze import page_location
from study.analysis.results import Promotion
from study.core.terminal import err
from study.engine.processes.launchers import workers_ahead
from study.engine.stages.report import log_again, log_report
from study.plan.setup import Setup
from study.report.sections.closing import promoted
from study.report.write import Report
from study.run import Study, run_study
from study.spec.saving import to_yaml
from study.store.format import Artifact
from study.tracking.publishing import register
from study.tracking.store import MlflowStore


def run(setup: Setup, started: float, folder: Path | None = None) -> None:
    ending = _Ending(folder, writes_plan=bool(setup.spec.time))
    with workers_ahead(setup.spec, *MlflowStore.needs), tracking_for(setup.spec.name) as tracking:
        tables = shown_tables(setup, tracking)
        try:
            with run_study(setup.spec, tables, tracking, started, ending.report, ending.register) as study:
                if study.interrupted:
                    raise KeyboardInterrupt
        finally:
            ending.show()


class _Ending:
    """A run's last two steps. Their outcome is printed once, after as many of them as succeed."""

    def __init__(self, folder: Path | None, writes_plan: bool) -> None:
        self.folder, self.writes_plan, self.page = folder, writes_plan, ""
        self.written: Report | None = None
        self.models: list[tuple[str, Promotion]] = []  # with their tasks, and any student first

    def report(self, study: Study[MlflowStore]) -> None:
        self.written = log_report(study.engine, study.analyses, self.folder)
        self.page = page_location(study.engine, self.folder)
        if self.writes_plan and self.folder:
            (self.folder / Artifact.PLAN).write_text(to_yaml(study.engine.spec), "utf-8")
            self.page += f" (beside {Artifact.PLAN})"
        err.print("report: written")

    def register(self, study: Study[MlflowStore]) -> None:
        """Register the models, and add to the report how each task's fared against the champion."""
        assert self.written, "the report comes first"
        alias = study.engine.spec.exporting.alias

        def tell(task: str, model: Promotion) -> None:
            self.models.append((task, model))
            if model["alias"] != alias and (of_student := promoted(model)):
                err.print(of_student)

        try:
            register(study, tell)
        finally:
            if promotions := {task: model for task, model in self.models if model["alias"] == alias}:
                self.written = self.written.with_promotions(promotions)
                log_again(study.engine, self.written, self.folder)

    def show(self) -> None:
        if self.written:
            print_outcome(self.written.results, self.page, self.models)
