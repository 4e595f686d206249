"""The `search` stage."""

from concurrent.futures import ThreadPoolExecutor, as_completed

from pipelines.command import Command
from study.core.terminal import err, progress_bar
from study.engine.searches import LoggedSearch
from study.search.trials import SearchError


def search(command: Command) -> None:
    """Run one Optuna study for each task and searched family. The studies share the workers."""
    plans = command.plans()
    wanted = [(plan, family) for plan in plans for family in plan.searched if family not in plan.outcomes]
    if wanted:
        most = sum((plan.search.trials + 2) * plan.search.seeds for plan, _ in wanted)
        with progress_bar("search", most) as bar:
            searches = [LoggedSearch(command.crew, plan, family, bar) for plan, family in wanted]
            pool = command.resources.enter_context(ThreadPoolExecutor(len(searches)))
            command.resources.callback(command.crew.stop)  # first, or the pool would wait for whole searches
            for future in as_completed([pool.submit(each.run) for each in searches]):
                try:
                    future.result()
                except SearchError as error:
                    command.setbacks.append(str(error))
    for plan in command.plans():
        for family, outcome in plan.outcomes.items():
            settings = ", ".join(f"{name} {_brief(value)}" for name, value in outcome.settings.items())
            err.print(f"search: {plan.name} {family} uses {settings}")


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
