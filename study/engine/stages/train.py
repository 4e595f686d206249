"""All the training that a spec asks for, in order."""

from study.engine.engine import Engine
from study.engine.room import check_room
from study.engine.stages.distill import distill
from study.engine.stages.members import ablate, bag, refit


def train(engine: Engine) -> None:
    spec = engine.spec
    check_room(engine.store, engine.plans(), ["search", "bag", "ablate", "refit"])
    if spec.search:
        from study.engine.stages.search import search  # it imports Optuna

        search(engine)
    bag(engine)
    if spec.ablation:
        ablate(engine)
    if spec.aggregations:
        from study.engine.stages.combine import combine  # it imports torch

        combine(engine)
    # What follows rests on the choice, which the failed members might have changed.
    if spec.refit and not engine.problems():
        refit(engine)
    if spec.distill and not engine.problems():
        distill(engine)
