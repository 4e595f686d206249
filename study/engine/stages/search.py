"""Tuning the searched families."""

from concurrent.futures import ThreadPoolExecutor, as_completed

from study.core.terminal import err, progress_bar
from study.engine.engine import Engine
from study.engine.searches import LoggedSearch
from study.search.trials import SearchError, quiet_optuna


def search(engine: Engine) -> None:
    """Run one Optuna study for each task and searched family. The studies share the workers."""
    plans = engine.plans()
    wanted = [(plan, family) for plan in plans for family in plan.searched if family not in plan.outcomes]
    if wanted:
        most = sum((plan.search.trials + 2) * plan.search.seeds for plan, _ in wanted)
        with progress_bar("search", most) as bar, quiet_optuna():
            searches = [LoggedSearch(engine.scheduler, plan, family, bar) for plan, family in wanted]
            pool = engine.resources.enter_context(ThreadPoolExecutor(len(searches)))
            engine.resources.callback(
                engine.scheduler.stop
            )  # first, or the pool would wait for whole searches
            for future in as_completed([pool.submit(each.run) for each in searches]):
                try:
                    future.result()
                except SearchError as error:
                    engine.setbacks.append(str(error))
    for plan in engine.plans():
        for family, outcome in plan.outcomes.items():
            settings = ", ".join(f"{name} {_brief(value)}" for name, value in outcome.settings.items())
            err.print(f"search: {plan.name} {family} uses {settings}")


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
