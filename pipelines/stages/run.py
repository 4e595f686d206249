"""The `main` stage: all that the spec asks for, in order."""

from pathlib import Path

from pipelines.command import Command
from pipelines.stages.ablate import ablate
from pipelines.stages.analyze import analysis_of, analyze
from pipelines.stages.bag import bag
from pipelines.stages.distill import distill
from pipelines.stages.export import export
from pipelines.stages.search import search
from study.tracking.progress import check_room


def run(command: Command, folder: Path | None = None) -> None:
    spec = command.spec
    check_room(command.store, command.plans(), ["search", "bag", "ablate", "refit"])
    if spec.search:
        search(command)
    bag(command)
    if spec.ablation:
        ablate(command)
    if spec.aggregations:
        from pipelines.stages.combine import combine  # it imports torch

        combine(command)
    # What follows rests on the choice, which the failed members might have changed.
    if spec.refit and not command.problems():
        _refit(command)
    if spec.distill and not command.problems():
        distill(command)
    analyze(command, folder)
    if spec.export and not command.problems():
        export(command)


def _refit(command: Command) -> None:
    """Train the members of each task's chosen system again, on train and dev together."""
    jobs = []
    for plan in command.plans():
        chosen = analysis_of(command, plan).chosen
        for family, indexes in chosen.members.items() if chosen else ():
            if family in plan.families:  # an aggregator can't be kept: new members have other features
                jobs += [job for job in plan.refit(family) if job.index in indexes]
    command.crew.complete("refit", jobs)
