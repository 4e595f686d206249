"""Running a study: train, select, build, score, report, register. No step calls a later one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, NamedTuple, TypeVar

import pandas as pd

from study.analysis.evidence import Evidence
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.select import Selection
from study.analysis.task import TaskAnalysis, analyze_task
from study.budget.spending import Budget
from study.data.splits.folding import with_folds
from study.data.task import TaskData
from study.engine.engine import Engine, Tracking, open_engine
from study.engine.policy import Policy, WholeSpec
from study.engine.scheduler import Trained
from study.export.building import Builder
from study.export.shipping import Measured, build_and_measure, with_shipping
from study.plan.plan import Plan
from study.recipe.default import FOLDS
from study.recipe.quick import quick_spec
from study.spec import Spec
from study.store.clocks import stored_clock
from study.store.contract import Store
from study.store.evidence import gather
from study.store.folder import FolderStore
from study.store.tasks import previous_rows

S = TypeVar("S", bound=Store)


class Selected(NamedTuple):
    """One task's finished members, and the systems that were fitted on them."""

    plan: Plan
    evidence: Evidence
    selection: Selection


@dataclass(frozen=True)
class Study(Generic[S]):
    """A study that has been scored. Its store and models are open until its command ends."""

    engine: Engine[S]  # whose spec is what was trained: under a `time`, the plan that it came to
    builder: Builder
    analyses: dict[str, TaskAnalysis]  # by task
    interrupted: bool = False  # whether Ctrl-C cut the training short


@contextmanager
def run_study(
    spec: Spec,
    tables: Mapping[str, TaskData],
    tracking: Tracking[S],
    started: float,
    report: Callable[[Study[S]], object] = lambda _: None,
    register: Callable[[Study[S]], object] = lambda _: None,
) -> Iterator[Study[S]]:
    """Run every step of a study. The caller says how to report and register it, and by default neither is."""
    with train(spec, tables, tracking, started) as (engine, trained):
        selected = select(engine)
        builder, measured = build(engine, selected)
        study = Study(engine, builder, score(selected, measured), trained.interrupted)
        report(study)
        trained.require()  # failed members stop a whole spec here. A time limit has left them out
        register(study)
        yield study


@contextmanager
def train(
    spec: Spec, tables: Mapping[str, TaskData], tracking: Tracking[S], started: float
) -> Iterator[tuple[Engine[S], Trained]]:
    """Train what the policy asks for and the store lacks. Members' failures are raised on the way out."""
    policy: Policy = Budget(spec, tables, started, tracking.earlier) if spec.time else WholeSpec(spec, tables)
    with open_engine(policy.spec, policy.inputs, tracking, "run", policy.slots) as engine:
        trained = Trained()
        try:
            while stage := policy.next_stage(engine, trained):
                trained += stage(engine)
        except KeyboardInterrupt:
            if not policy.stop_early():
                raise
            trained = replace(trained, interrupted=True)
        yield policy.finish(engine, trained), trained
        trained.require()


def select(engine: Engine[Store]) -> list[Selected]:
    """Fit each task's systems on its finished members, and choose one on dev."""
    store, selected = engine.store, []
    for plan in engine.plans():
        previous = previous_rows(store, plan.inputs.location)
        evidence = replace(gather(store, plan), previous=previous, clock=stored_clock(store, plan))
        selected.append(Selected(plan, evidence, engine.selection(plan, evidence)))
    return selected


def build(engine: Engine[Store], selected: list[Selected]) -> tuple[Builder, list[Measured]]:
    """Build the models whose size and speed the report gives. If that fails, the members stay stored."""
    builder = Builder(engine.store, engine.run_id)
    engine.resources.callback(builder.clear)
    return builder, [build_and_measure(builder, *each) for each in selected]


def score(selected: list[Selected], measured: list[Measured]) -> dict[str, TaskAnalysis]:
    """Score each task's systems on dev and test, from stored probabilities and measurements alone."""
    analyses = {}
    for (plan, evidence, _), (selection, models) in zip(selected, measured, strict=True):
        analysis = analyze_task(plan.spec, plan.name, evidence, selection)
        analyses[plan.name] = with_shipping(analysis, models, plan.spec.exporting)
    return analyses


def analyze_stored(engine: Engine[S]) -> Study[S]:
    """Select, build and score, for a command that starts from the members in the store."""
    selected = select(engine)
    builder, measured = build(engine, selected)
    return Study(engine, builder, score(selected, measured))


@contextmanager
def untracked(study: str) -> Iterator[Tracking[Store]]:
    """Track runs in a temporary folder."""
    with TemporaryDirectory() as folder:
        yield Tracking(lambda: FolderStore(study, Path(folder)))


def out_of_fold(spec: Spec, name: str, rows: pd.DataFrame, data: TaskData) -> Candidate:
    """Cross-fit a vote of cheap members, for rows that have no out-of-fold answers. Nothing is kept."""
    folded = with_folds(pd.concat({name: rows}, names=["file"]), FOLDS).reset_index(drop=True)
    tables = {name: replace(data, splits={"train": folded, "dev": folded})}
    with (
        untracked(spec.name) as tracking,
        train(quick_spec(spec, name, data.target), tables, tracking, 0) as (engine, trained),
    ):
        trained.require()
        chosen = engine.selection(engine.plans()[0]).chosen
        assert chosen, "with no problem, every member has finished"
        return chosen
