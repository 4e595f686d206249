"""The `bag` stage."""

from pipelines.command import Command


def bag(command: Command) -> None:
    """Train the members that each family lacks, with the best settings found."""
    jobs = [job for plan in command.plans() for family in plan.families for job in plan.bag(family)]
    command.crew.complete("bag", jobs)
