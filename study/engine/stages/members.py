"""Training the members of bags, ablations and refits."""

from study.engine.bag_scores import log_bag_scores
from study.engine.engine import Engine
from study.engine.room import check_room


def bag(engine: Engine) -> None:
    """Train the members that each family lacks, with the best settings found."""
    check_room(engine.store, plans := engine.plans(), ["bag"])
    jobs = [
        job
        for plan in plans
        for family in plan.families
        if not engine.awaits_search(plan, family)
        for job in plan.bag(family)
    ]
    engine.scheduler.complete("bag", jobs)
    for plan in plans:
        log_bag_scores(engine.store, plan)


def ablate(engine: Engine) -> None:
    """Train the members of the seed ablation's arms."""
    jobs = [
        job
        for plan in engine.plans()
        for arm in plan.arms().values()
        for job in arm
        if not engine.awaits_search(plan, job.family_name)
    ]
    engine.scheduler.complete("ablate", jobs)


def refit(engine: Engine) -> None:
    """Train the members of each task's chosen system again, on train and dev together."""
    jobs = []
    for plan in engine.plans():
        chosen = engine.selection(plan).chosen
        for family, indexes in chosen.system.members.items() if chosen else ():
            if family in plan.families:  # an aggregator can't be kept: new members have other features
                jobs += [job for job in plan.refit(family) if job.index in indexes]
    engine.scheduler.complete("refit", jobs)
