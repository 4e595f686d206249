"""What the stages of one command, or of one call to `fit`, share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Generic, Self, TypeVar

import yaml

from study.analysis.evidence import Evidence
from study.analysis.selection.select import Selection, select
from study.core.hashing import digest
from study.engine.driver import Driver
from study.engine.scheduler import Scheduler
from study.engine.slots import Slot, slots_for
from study.plan.inputs import Inputs
from study.plan.plan import Plan
from study.spec import Spec
from study.store.contract import Store
from study.store.evidence import gather
from study.store.format import Artifact, Tag
from study.store.tasks import as_planned, record_task, stored_inputs
from study.store.tuning import with_search_outcomes

S = TypeVar("S", bound=Store, covariant=True)


@dataclass(frozen=True)
class Tracking(Generic[S]):
    """Where a command's runs go."""

    open: Callable[[], S]  # which may create the store, so it is called once the inputs have been checked
    driver: type[Driver] = Driver
    earlier: Store | None = None  # the same store, if it exists already
    run_id: str | None = None  # of a run to adopt as the command's


@dataclass(frozen=True)
class Engine(Generic[S]):
    spec: Spec
    inputs: Mapping[str, Inputs]  # by task; they stay as they are, whatever another command records
    store: S
    driver: Driver
    resources: ExitStack  # closed when the command ends
    _scheduler: Callable[[], Scheduler]
    _selections: dict[str, Selection] = field(default_factory=dict)  # by the runs that they were made from

    @property
    def run_id(self) -> str:
        """The id of the command's own run, which gets the report."""
        return self.driver.run_id

    @property
    def scheduler(self) -> Scheduler:
        return self._scheduler()

    def on(self, plan: Plan) -> Self:
        """Return an engine for another plan, with the same store and workers."""
        return replace(self, spec=plan.spec, inputs={plan.name: plan.inputs})

    def plans(self) -> list[Plan]:
        """Return each task's plan, with the settings that any finished search has found."""
        return [
            with_search_outcomes(self.store, Plan(self.spec, name, inputs))
            for name, inputs in self.inputs.items()
        ]

    def selection(self, plan: Plan, evidence: Evidence | None = None) -> Selection:
        """Choose a system on dev, once for each set of members. A refit and a student train on the choice."""
        evidence = evidence or gather(self.store, plan)
        bags = [*evidence.bags.values(), *evidence.aggregators.values()]
        key = digest(plan.name, list(plan.outcomes), [[member.runs for member in bag] for bag in bags])
        if key not in self._selections:
            self._selections[key] = select(plan.spec, plan.name, evidence)
        return self._selections[key]


@contextmanager
def open_engine(
    spec: Spec,
    inputs: Mapping[str, Inputs] | None,
    tracking: Tracking[S],
    stage: str,
    slots: list[Slot] | None = None,
) -> Iterator[Engine[S]]:
    """Record the inputs, or else take the store's, and start the command's run."""
    tracking.driver.prepare(store := tracking.open())
    if inputs is None:
        spec = as_planned(store, spec)
        recorded = {name: stored_inputs(store, spec, name) for name in spec.tasks}
    else:
        recorded = {name: record_task(store, spec, name, each) for name, each in inputs.items()}
    tags = tracking.driver.tags() | {Tag.NAME: f"{spec.name} {stage}", Tag.STAGE: stage}
    run_id = tracking.run_id or store.start(tags[Tag.NAME], tags=tags)
    with store.running(run_id), ExitStack() as resources:
        store.set_tags(run_id, tags)
        described = yaml.safe_dump(spec.model_dump(mode="json"), allow_unicode=True)
        store.files.write_text(run_id, Artifact.COMMAND_SPEC, described, checked=False)
        driver = tracking.driver(store, run_id)
        resources.callback(driver.leave)

        @cache
        def scheduler() -> Scheduler:
            """Start the scheduler on first use, so that only a command that trains pays for one."""
            places = slots or slots_for(spec, recorded.values())
            started = Scheduler(driver, driver.launcher(spec.launcher, places))
            resources.callback(started.stop)
            return started

        yield Engine(spec, recorded, store, driver, resources, scheduler)
