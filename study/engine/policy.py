"""What a run trains next. The policy is the whole spec, or else the time limit in `study.budget`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, TypeVar

from study.data.task import TaskData
from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.engine.slots import Slot
from study.engine.stages.distill import distill
from study.engine.stages.members import ablate, bag, refit
from study.plan.inputs import Inputs, read_inputs
from study.plan.plan import Plan
from study.spec import Spec
from study.store.contract import Store
from study.store.room import check_room

S = TypeVar("S", bound=Store)
Stage = Callable[[Engine[Store]], Trained]  # starts some jobs, and waits for them


class Policy(Protocol):
    """Reads what has finished, and names the next jobs. The engine is opened with its attributes."""

    spec: Spec
    inputs: Mapping[str, Inputs]
    slots: list[Slot] | None  # none: as the spec's launcher says

    def next_stage(self, engine: Engine[Store], trained: Trained) -> Stage | None:
        """Return the jobs to train next, or None when the training is over."""

    def stop_early(self) -> bool:
        """Answer Ctrl-C, and return whether the run goes on with what has finished."""

    def finish(self, engine: Engine[S], trained: Trained) -> Engine[S]:
        """End the training, and return an engine for the spec that was trained."""


class WholeSpec(Policy):
    """The policy of a run with no time limit: every stage that the spec asks for, in order."""

    def __init__(self, spec: Spec, tables: Mapping[str, TaskData]) -> None:
        self.spec, self.inputs, self.slots = spec, read_inputs(spec, tables), None
        stages: list[tuple[object, Stage]] = [
            (True, _check_room),
            (spec.search, _search),
            (True, partial(bag, wanted=_is_tuned)),
            (spec.ablation, partial(ablate, wanted=_is_tuned)),
            (spec.aggregations, _combine),
            (spec.refit, refit),
            (spec.distill, distill),
        ]
        self._stages = (stage for is_wanted, stage in stages if is_wanted)

    def next_stage(self, engine: Engine[Store], trained: Trained) -> Stage | None:
        stage = next(self._stages, None)
        # These two train on the system that dev prefers, which the failed members might have changed.
        return None if stage in (refit, distill) and trained.problems else stage

    def stop_early(self) -> bool:
        return False

    def finish(self, engine: Engine[S], trained: Trained) -> Engine[S]:
        return engine


def _check_room(engine: Engine[Store]) -> Trained:
    check_room(engine.store, engine.plans(), ["search", "bag", "ablate", "refit"])
    return Trained()


def _search(engine: Engine[Store]) -> Trained:
    from study.engine.stages.search import search  # it imports Optuna

    return search(engine)


def _combine(engine: Engine[Store]) -> Trained:
    from study.engine.stages.combine import combine  # it imports torch

    combine(engine)
    return Trained()


def _is_tuned(plan: Plan, family: str) -> bool:
    """Return whether the family's settings are final, which they aren't if its search broke off."""
    return family not in plan.searched or family in plan.outcomes
