"""Training the members of bags, ablations and refits."""

import math
from collections.abc import Callable

from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.plan.plan import Plan
from study.store.bag_scores import log_bag_scores
from study.store.contract import Store
from study.store.room import check_room

Wanted = Callable[[Plan, str], bool]  # whether to train a task's family


def bag(engine: Engine[Store], wanted: Wanted = lambda *_: True, deadline: float = math.inf) -> Trained:
    """Train the members that each family lacks, with the best settings found."""
    check_room(engine.store, plans := engine.plans(), ["bag"])
    jobs = [
        job for plan in plans for family in plan.families if wanted(plan, family) for job in plan.bag(family)
    ]
    trained = engine.scheduler.complete("bag", jobs, deadline)
    for plan in plans:
        log_bag_scores(engine.store, plan)
    return trained


def ablate(engine: Engine[Store], wanted: Wanted = lambda *_: True) -> Trained:
    """Train the members of the seed ablation's arms."""
    arms = [(plan, arm) for plan in engine.plans() for arm in plan.arms().values()]
    return engine.scheduler.complete(
        "ablate", [job for plan, arm in arms for job in arm if wanted(plan, job.family_name)]
    )


def refit(engine: Engine[Store]) -> Trained:
    """Train the members of each task's chosen system again, on train and dev together."""
    jobs = []
    for plan in engine.plans():
        chosen = engine.selection(plan).chosen
        for family, indexes in chosen.system.members.items() if chosen else ():
            if family in plan.families:  # an aggregator can't be kept: new members have other features
                jobs += [job for job in plan.refit(family) if job.index in indexes]
    return engine.scheduler.complete("refit", jobs)
