"""The `bag` stage."""

from pipelines.command import Command
from study.tracking.progress import check_room


def bag(command: Command) -> None:
    """Train the members that each family lacks, with the best settings found."""
    check_room(command.store, plans := command.plans(), ["bag"])
    ready = [
        (plan, family)
        for plan in plans
        for family in plan.families
        if not command.awaits_search(plan, family)
    ]
    jobs = [job for plan, family in ready for job in plan.bag(family)]
    command.crew.complete("bag", jobs)
