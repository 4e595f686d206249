"""The stages that train one part of a study. Each imports only what it needs."""

from pipelines.command import open_command
from pipelines.scoreboard import student
from study.core.errors import UserError
from study.core.terminal import out
from study.engine.stages import distill as distilling
from study.engine.stages import members
from study.plan.setup import Setup
from study.run import analyze_stored
from study.tracking.publishing import publish_students


def search(setup: Setup) -> None:
    from study.engine.stages.search import search

    with open_command(setup, "search") as command:
        search(command).require()


def member(setup: Setup, family: str | None = None, index: int = 0) -> None:
    """Train one member of a bag, by default the first of the first family, on each task."""
    families = list(setup.spec.families)
    if family and family not in families:
        raise UserError(f'There is no family "{family}". Choose from: {", ".join(families)}.')
    if index < 0:
        raise UserError(f"A member's index counts from 0, but got {index}.")
    with open_command(setup, "member") as command:
        jobs = [plan.job(family or families[0], index) for plan in command.plans()]
        trained = command.scheduler.complete("member", jobs)
        for run in trained.finished.values():
            scores = (f"{name} {value:.4f}" for name, value in run.data.metrics.items() if "dev_" in name)
            out.print(f"{run.info.run_name}: {', '.join(scores)}\n{command.store.link(run)}")
        trained.require()


def bag(setup: Setup) -> None:
    with open_command(setup, "bag") as command:
        members.bag(command).require()


def ablate(setup: Setup) -> None:
    with open_command(setup, "ablate") as command:
        members.ablate(command).require()


def combine(setup: Setup) -> None:
    from study.engine.stages.combine import combine

    with open_command(setup, "combine", reads_inputs=False) as command:
        combine(command)


def distill(setup: Setup) -> None:
    """Train one model for each task on the chosen system's soft labels, and export it."""
    with open_command(setup, "distill") as command:
        distilling.distill(command).require()
        study = analyze_stored(command)
        for name, analysis in study.analyses.items():
            out.print(f"{name}: {student(analysis.results)}")
        publish_students(study)
