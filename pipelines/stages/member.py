"""The `member` stage."""

from study.core.errors import UserError
from study.core.terminal import out
from study.engine.engine import Engine


def member(command: Engine, family: str | None = None, index: int = 0) -> None:
    """Train one member of a bag, by default the first of the first family, on each task."""
    families = list(command.spec.families)
    if family and family not in families:
        raise UserError(f'There is no family "{family}". Choose from: {", ".join(families)}.')
    if index < 0:
        raise UserError(f"A member's index counts from 0, but got {index}.")
    jobs = [plan.job(family or families[0], index) for plan in command.plans()]
    for run in command.scheduler.complete("member", jobs).values():
        scores = ", ".join(
            f"{name} {value:.4f}" for name, value in run.data.metrics.items() if "dev_" in name
        )
        out.print(f"{run.info.run_name}: {scores}\n{command.store.link(run)}")
