"""The steps that a spec with a `time` could take next, each with its price and the plan that it leads to."""

from collections.abc import Iterator, Sequence

from study.budget.costs import Costs
from study.budget.machine import Machine
from study.budget.planner import Action, Outcome, Step
from study.data.task import TaskData
from study.engine.slots import gpus, slots
from study.members.base import Family
from study.members.kinds import KINDS, uses_torch
from study.members.rows import Profile
from study.plan.inputs import Inputs, inputs_of
from study.plan.plan import Plan
from study.spec import Spec
from study.store.contract import Store
from study.store.format import Tag
from study.store.records import find_members
from study.store.tuning import tuned

BASE_BYTES = 450_000_000  # of a base encoder's weights, which each worker must have the memory to train


class Candidates:
    def __init__(self, spec: Spec, data: TaskData) -> None:
        [self.task] = spec.tasks
        self.spec, self.data, self.families = spec, data, spec.tasks[self.task].families
        settings, needs_torch = spec.launcher, uses_torch(self.families.values())
        devices = gpus(settings, needs_torch)
        if not (data.folds or devices or settings.workers or settings.threads):
            settings = settings.model_copy(
                update={"workers": 1}
            )  # a family is one job, which gets every core
        self.slots = slots(settings, BASE_BYTES * needs_torch, devices)
        self._rows_key = data.fingerprint()
        self.costs = Costs(spec, data, Machine(self.slots))
        self._profiles: dict[
            tuple[str, object], Profile
        ] = {}  # by family and trunk: its forms share the rest

    def steps(self, name: str, outcomes: Sequence[Outcome], store: Store | None) -> list[Step]:
        """For one family: its forms, or else the search and one more member."""
        done = [each.step for each in outcomes if each.state == "finished"]
        stored = store.find({Tag.DATA: self._rows_key, Tag.STAGE: "bag"}) if store else []
        was_tried = any(run.data.tags[Tag.FAMILY] == name for run in stored)
        found = []
        for action, family in self._options(name, done):
            step = Step(action, name, family, family.models(self.data.folds), 0, 0)
            plan, profile = self.plan([*done, step]), self._profile(step) or Profile()
            if was_tried and store:  # its keys need its profile, and until then it may cost nothing
                jobs = _lacking(store, plan, name) if self._profile(step) else 0
            else:
                jobs = family.members * step.models + (plan.search.most_jobs if action == "search" else 0)
            seconds = self.costs.training(family, jobs, profile)
            found.append(step._replace(seconds=seconds, closing=self._closing(plan)))
        return found

    def is_profiled(self, step: Step) -> bool:
        return self._profile(step) is not None

    def profile(self, step: Step) -> None:
        """Check what the family starts from, and count its tokens. Its price is then no longer the least."""
        alone = self.plan([step]).spec
        self._profiles[step.name, step.family.trunk_layers] = inputs_of(alone, self.task, self.data).profiles[
            step.name
        ]

    def plan(self, steps: Sequence[Step], location: str = "") -> Plan:
        """Its spec has no `time`, and states the workers, since their threads affect a member's rounding."""
        spec, latest = self.spec, {step.name: step for step in steps}
        families = {name: step.family for name, step in latest.items()}
        searched = tuple(step.name for step in steps if step.action == "search")
        changes = {
            "time": None,
            "families": families,
            "tasks": {self.task: spec.tasks[self.task].model_copy(update={"families": families})},
            "search": spec.search.model_copy(update={"family": searched})
            if spec.search and searched
            else None,
            "combiners": tuple(each for each in spec.combiners if set(each.families) <= set(families)),
            "launcher": spec.launcher.model_copy(
                update={"workers": len(self.slots), "threads": self.slots[0].threads}
            ),
        }
        profiles = {name: found for name, step in latest.items() if (found := self._profile(step))}
        return Plan(spec.model_copy(update=changes), self.task, Inputs(self.data, profiles, (), location))

    def _options(self, name: str, done: Sequence[Step]) -> Iterator[tuple[Action, Family]]:
        """A family starts with as many members as the workers train at once."""
        family, own = self.families[name], [step for step in done if step.name == name]
        if not own:
            at_once = max(len(self.slots) // family.models(self.data.folds), 1)
            family = family.changed({"members": min(family.members, at_once)})
            yield from (
                ("add", form) for form in [family, *KINDS[family.kind].cheaper_forms(family, self.costs.work)]
            )
            return
        if self.spec.search and name in self.spec.search.family and all(step.action == "add" for step in own):
            yield "search", own[-1].family
        if (members := own[-1].family.members) < family.members:
            yield "grow", own[-1].family.changed({"members": members + 1})

    def _profile(self, step: Step) -> Profile | None:
        return self._profiles.get((step.name, step.family.trunk_layers))

    def _closing(self, plan: Plan) -> float:
        size = sum(
            profile.trunk_bytes + profile.weight_bytes * plan.families[name].members * plan.models(name)
            for name, profile in plan.profiles.items()
        )
        return self.costs.closing(len(plan.families), size)


def _lacking(store: Store, plan: Plan, name: str) -> int:
    """The most jobs of the family that are still to train. A search gives its bag other settings."""
    plan = tuned(store, plan)
    if name in plan.searched and name not in plan.outcomes:
        return plan.search.most_jobs + len(plan.bag(name))
    return len(bag := plan.bag(name)) - len(find_members(store, bag))
