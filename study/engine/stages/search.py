"""Tuning the searched families."""

import math
from concurrent.futures import ThreadPoolExecutor, as_completed

from study.core.terminal import err, progress_bar
from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.engine.searches import LoggedSearch
from study.search.trials import quiet_optuna
from study.store.contract import Store


def search(engine: Engine[Store], deadline: float = math.inf) -> Trained:
    """Run one Optuna study for each task and searched family. The studies share the workers."""
    plans, trained = engine.plans(), Trained()
    if wanted := [
        (plan, family) for plan in plans for family in plan.searched if family not in plan.outcomes
    ]:
        most = sum(plan.search.most_jobs for plan, _ in wanted)
        with progress_bar("search", most) as bar, quiet_optuna():
            searches = [
                LoggedSearch(engine.scheduler, plan, family, bar, deadline) for plan, family in wanted
            ]
            pool = engine.resources.enter_context(ThreadPoolExecutor(len(searches)))
            engine.resources.callback(engine.scheduler.stop)  # first, or the pool would wait for the searches
            for future in as_completed([pool.submit(each.run) for each in searches]):
                trained += future.result()
    for plan in engine.plans():
        for family, outcome in plan.outcomes.items():
            settings = ", ".join(f"{name} {_brief(value)}" for name, value in outcome.settings.items())
            whose = "keeps its starting settings" if outcome.kept_spec else "takes the settings that won"
            err.print(f"search: {plan.name} {family} {whose}: {settings}")
    return trained


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
