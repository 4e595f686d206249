"""The `ablate` stage."""

from pipelines.command import Command


def ablate(command: Command) -> None:
    """Train the members of the seed ablation's arms."""
    jobs = [
        job
        for plan in command.plans()
        for arm in plan.arms().values()
        for job in arm
        if not command.awaits_search(plan, job.family_name)
    ]
    command.crew.complete("ablate", jobs)
