"""What the stages of one command, or of one call to `fit`, share."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import yaml

from study.analysis.evidence import Evidence, Finished
from study.analysis.selection import Selection, select
from study.analysis.task import TaskAnalysis, analyze_task
from study.core.errors import StudyError
from study.core.hashing import digest
from study.engine.driver import Driver
from study.engine.evidence import gather
from study.engine.format import Artifact, Tag
from study.engine.inputs import Inputs
from study.engine.plan import Plan
from study.engine.scheduler import Scheduler
from study.engine.slots import COPIES, Slot, gpus, slots
from study.engine.store import Store
from study.engine.tasks import previous_rows, record_task, stored_inputs
from study.engine.tuning import tuned
from study.members.kinds import KINDS
from study.spec import Spec


@dataclass
class Engine:
    spec: Spec
    store: Store
    inputs: dict[str, Inputs]  # by task; they stay as they are, whatever another command records
    driver: Driver
    resources: ExitStack  # closed when the command ends
    setbacks: list[str] = field(default_factory=list)  # searches that could not finish
    slots: list[Slot] | None = None  # by default, those that suit the spec
    # By the runs that they were made from, so that each is made once.
    _selections: dict[str, Selection] = field(default_factory=dict)
    _analyses: dict[str, TaskAnalysis] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def open(
        cls,
        spec: Spec,
        store: Store,
        driver_type: type[Driver],
        stage: str,
        inputs: dict[str, Inputs] | None,
        run_id: str | None = None,
    ) -> Iterator[Self]:
        """Record the inputs, or else take the store's, and start a run or adopt the one named."""
        driver_type.prepare(store)
        if inputs is None:
            inputs = {name: stored_inputs(store, spec, name) for name in spec.tasks}
        else:
            inputs = {name: record_task(store, spec, name, each) for name, each in inputs.items()}
        tags = driver_type.tags() | {Tag.NAME: f"{spec.name} {stage}", Tag.STAGE: stage}
        with (
            store.running(run_id or store.start(tags[Tag.NAME], tags=tags)) as run_id,
            ExitStack() as resources,
        ):
            store.set_tags(run_id, tags)
            described = yaml.safe_dump(spec.model_dump(mode="json"), allow_unicode=True)
            store.files.write_text(run_id, Artifact.COMMAND_SPEC, described, checked=False)
            driver = driver_type(store, run_id)
            resources.callback(driver.leave)
            engine = cls(spec, store, inputs, driver, resources)
            yield engine
            engine.raise_problems()

    @property
    def run_id(self) -> str:
        """The command's own run, which gets the report."""
        return self.driver.run_id

    def adopt(self, spec: Spec, inputs: dict[str, Inputs]) -> None:
        """Go on with another spec for the same rows, and make it the store's current one."""
        self.spec = spec
        self.inputs = {name: record_task(self.store, spec, name, each) for name, each in inputs.items()}

    def plans(self) -> list[Plan]:
        """As the store stands now: a search that has finished changes them."""
        return [tuned(self.store, Plan(self.spec, name, inputs)) for name, inputs in self.inputs.items()]

    def awaits_search(self, plan: Plan, family: str) -> bool:
        """Whether its search has just broken off, so that members trained now would be the wrong ones."""
        return bool(self.setbacks) and family in plan.searched and family not in plan.outcomes

    def problems(self) -> list[str]:
        causes = list(self.scheduler.failures.values()) if "scheduler" in vars(self) else []
        return self.setbacks + [
            f"{len(causes)} of the members failed, and the same command tries again. The first said: {cause}"
            for cause in causes[:1]
        ]

    def raise_problems(self) -> None:
        if problems := self.problems():
            raise StudyError("\n".join(problems))

    def selection(self, plan: Plan) -> Selection:
        return self._selection(plan, gather(self.store, plan))

    def analysis(self, plan: Plan) -> TaskAnalysis:
        evidence = gather(self.store, plan)
        later = [*evidence.arms.values(), *evidence.refits.values(), evidence.students.values()]
        key = _key(plan, *evidence.bags.values(), *evidence.aggregators.values(), *later)
        if key not in self._analyses:
            evidence = replace(evidence, previous=previous_rows(self.store, plan.inputs.location))
            self._analyses[key] = analyze_task(
                plan.spec, plan.name, evidence, self._selection(plan, evidence)
            )
        return self._analyses[key]

    def _selection(self, plan: Plan, evidence: Evidence) -> Selection:
        key = _key(plan, *evidence.bags.values(), *evidence.aggregators.values())
        if key not in self._selections:
            self._selections[key] = select(plan.spec, plan.name, evidence)
        return self._selections[key]

    @cached_property
    def scheduler(self) -> Scheduler:
        settings = self.spec.launcher
        largest = max(
            profile.weight_bytes + profile.trunk_bytes // COPIES  # a trunk is in memory once
            for each in self.inputs.values()
            for profile in each.profiles.values()
        )
        uses_torch = any("torch" in KINDS[family.kind].needs for family in self.spec.families.values())
        places = self.slots or slots(settings, largest, gpus(settings, uses_torch))
        scheduler = Scheduler(self.driver, self.driver.launcher(settings, places))
        self.resources.callback(scheduler.stop)
        return scheduler


def _key(plan: Plan, *groups: Iterable[Finished]) -> str:
    return digest(
        plan.name, list(plan.outcomes), [[each.folds or each.run_id for each in group] for group in groups]
    )
