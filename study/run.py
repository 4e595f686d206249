"""Running a study, for the command line, the estimator and `suspects`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

import pandas as pd

from study.analysis.selection.candidates import Candidate
from study.budget.spending import Budget
from study.data.splits.folding import with_folds
from study.data.task import TaskData
from study.engine.engine import Engine, Tracking, open_engine
from study.engine.scheduler import Trained
from study.engine.stages.distill import distill
from study.engine.stages.members import ablate, bag, refit
from study.plan.inputs import read_inputs
from study.plan.plan import Plan
from study.recipe.default import FOLDS
from study.recipe.quick import quick_spec
from study.spec import Spec
from study.spec.saving import to_yaml
from study.store.clocks import record_clock
from study.store.contract import Store
from study.store.folder import FolderStore
from study.store.format import Artifact
from study.store.room import check_room
from study.store.tasks import record_plan, record_task

S = TypeVar("S", bound=Store)


@dataclass(frozen=True)
class Study(Generic[S]):
    engine: Engine[S]  # whose spec is what was trained: under a `time`, the plan that it came to
    trained: Trained
    interrupted: bool = False


@contextmanager
def run_study(
    spec: Spec, tables: Mapping[str, TaskData], tracking: Tracking[S], started: float
) -> Iterator[Study[S]]:
    """Train all that the spec asks for and the store lacks. What failed is raised on the way out."""
    if not spec.time:
        with open_engine(spec, read_inputs(spec, tables), tracking, "run") as engine:
            yield (study := Study(engine, _train(engine)))
            study.trained.require()
        return
    [data] = tables.values()
    budget = Budget(spec, data, started, tracking.earlier)
    plan = budget.plan(budget.schedule.steps[0])
    with open_engine(plan.spec, {plan.name: plan.inputs}, tracking, "run", budget.candidates.slots) as engine:
        budget.spend(engine)
        plan = budget.plan()
        plan = replace(plan, inputs=record_task(engine.store, plan.spec, plan.name, plan.inputs))
        record_plan(engine.store, spec, plan.spec)
        record_clock(engine.store, plan, budget.account())
        engine.store.files.write_text(engine.run_id, Artifact.PLAN, to_yaml(plan.spec), checked=False)
        yield Study(engine.on(plan), Trained(), budget.interrupted)


def _train(engine: Engine[S]) -> Trained:
    spec, trained = engine.spec, Trained()
    check_room(engine.store, engine.plans(), ["search", "bag", "ablate", "refit"])
    if spec.search:
        from study.engine.stages.search import search  # it imports Optuna

        trained += search(engine)
    trained += bag(engine, _is_settled)
    if spec.ablation:
        trained += ablate(engine, _is_settled)
    if spec.aggregations:
        from study.engine.stages.combine import combine  # it imports torch

        combine(engine)
    # What follows rests on the choice, which the failed members might have changed.
    if spec.refit and not trained.problems:
        trained += refit(engine)
    if spec.distill and not trained.problems:
        trained += distill(engine)
    return trained


def _is_settled(plan: Plan, family: str) -> bool:
    """If its search has broken off, members that were trained now would be the wrong ones."""
    return family not in plan.searched or family in plan.outcomes


@contextmanager
def untracked(study: str) -> Iterator[Tracking[Store]]:
    with TemporaryDirectory() as folder:
        yield Tracking(lambda: FolderStore(study, Path(folder)))


def out_of_fold(spec: Spec, name: str, rows: pd.DataFrame, data: TaskData) -> Candidate:
    """For rows that a study has no such answers for, from members that cost little. Nothing is kept."""
    folded = with_folds(pd.concat({name: rows}, names=["file"]), FOLDS).reset_index(drop=True)
    tables = {name: replace(data, splits={"train": folded, "dev": folded})}
    with (
        untracked(spec.name) as tracking,
        run_study(quick_spec(spec, name, data.target), tables, tracking, 0) as study,
    ):
        study.trained.require()
        chosen = study.engine.selection(*study.engine.plans()).chosen
        assert chosen, "with no problem, every member has finished"
        return chosen
