"""The steps that a spec with a `time` could take next, each with its price and the plan that it leads to."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from study.budget.costs import Costs
from study.budget.machine import Machine
from study.budget.schedule import Action, Step
from study.core import machine
from study.core.errors import UserError
from study.data.task import TaskData
from study.engine.slots import Slot, gpus, slots
from study.members.base import Family
from study.members.kinds import KINDS, uses_torch
from study.members.rows import Profile
from study.members.sizes import exported_bytes, model_bytes, size_of
from study.plan.inputs import Inputs, inputs_of
from study.plan.parts import Part, Role
from study.plan.plan import Plan
from study.spec import Spec
from study.store.contract import Store
from study.store.format import Tag
from study.store.records import find_members
from study.store.tuning import with_search_outcomes

BASE_BYTES = 450_000_000  # of a base encoder's weights, which each worker must have the memory to train
FEWEST_TRIALS = 4  # that a search is cut down to
THREADS = 4  # that a worker gets before there are more than two


class Candidates:
    def __init__(self, spec: Spec, data: TaskData) -> None:
        [self.task] = spec.tasks
        self.spec, self.data, self.families = spec, data, spec.tasks[self.task].families
        self.layouts = self._layouts()
        self.costs = Costs(spec, data, Machine(self.layouts[0]))
        self._profiles: dict[Hashable, Profile] = {}

    @property
    def slots(self) -> list[Slot]:
        return self.costs.machine.slots

    @property
    def workers(self) -> int:
        return len(self.slots)

    def _layouts(self) -> list[list[Slot]]:
        """List the ways to divide the machine, since one long job may need all of it."""
        settings, families = self.spec.launcher, self.families.values()
        devices = gpus(settings, needs_torch := uses_torch(families))
        usual = slots(settings, BASE_BYTES * needs_torch, devices)
        serves_folds = self.data.folds and all(family.serve == "folds" for family in families)
        if devices or settings.workers or settings.threads or serves_folds:
            return [usual]
        counts = dict.fromkeys([min(len(usual), max(machine.cores() // THREADS, 2)), 1])
        return [slots(settings.model_copy(update={"workers": count}), 0, devices) for count in counts]

    def steps(self, name: str, earlier: Sequence[Step], store: Store | None) -> list[Step]:
        """Price what one family could do after these steps: its forms, or the search and one more member."""
        stored = store.find({Tag.DATA: self.data.fingerprint(), Tag.STAGE: "bag"}) if store else []
        was_tried = any(run.data.tags[Tag.FAMILY] == name for run in stored)
        found, closing = [], self.closing(self.plan(earlier))
        for step in self._options(name, earlier):
            plan, profile = self.plan([*earlier, step]), self._profile(step) or Profile()
            if was_tried and store:  # its keys need its profile, and until then it may cost nothing
                plan = with_search_outcomes(store, plan)
                parts = _lacking(store, plan, step) if self._profile(step) else []
            else:
                parts = _all_parts(plan, step)
            jobs = self.costs.jobs(plan.families[name], parts, profile)
            found.append(step._replace(jobs=jobs, closing=self.closing(plan) - closing))
        return found

    def closing(self, plan: Plan) -> float:
        """Estimate the seconds of a plan's report and export."""
        size = sum(
            profile.trunk_bytes + profile.weight_bytes * plan.families[name].members * plan.models(name)
            for name, profile in plan.profiles.items()
        )
        return self.costs.closing(len(plan.families), size)

    def within_size(self, steps: list[Step], earlier: Sequence[Step]) -> list[Step]:
        """Keep the steps that fit in `max_size`. A form counts as small enough until it has been profiled.

        A new family need only fit alone, as it may take another's place in the vote. A bag is served whole,
        so it grows only while all the families still fit together.
        """
        if not (limit := self.spec.exporting.max_size) or not steps:
            return steps
        if steps[0].action != "add":
            return [
                step for step in steps if step.action == "search" or self._bytes([*earlier, step]) <= limit
            ]
        sizes = [exported_bytes(step.family, self._profile(step) or Profile()) for step in steps]
        if min(sizes) > limit:
            raise UserError(f"It would take {min(sizes) / 1e6:,.0f} MB, which is more than export.max_size.")
        return [step for step, size in zip(steps, sizes, strict=True) if size <= limit]

    def _bytes(self, steps: Sequence[Step]) -> int:
        plan = self.plan(steps)
        return model_bytes(
            (size_of(family, plan.profiles[name], plan.models(name)), family.members)
            for name, family in plan.families.items()
        )

    def is_profiled(self, step: Step) -> bool:
        return self._profile(step) is not None

    def profile(self, step: Step) -> None:
        """Check what the family starts from, and count its tokens. Its price is then no longer the least."""
        alone = inputs_of(self.plan([step]).spec, self.task, self.data)
        self._profiles[_profile_key(step)] = alone.profiles[step.name]

    def plan(self, steps: Sequence[Step], location: str = "") -> Plan:
        """Build the plan that these steps make. It states the workers, whose threads affect rounding."""
        spec, latest = self.spec, {step.name: step for step in steps}
        families = {name: latest[name].family for name in self.families if name in latest}
        searches = [step for step in steps if step.action == "search"]
        search = None
        if spec.search and searches:
            searched = tuple(step.name for step in searches)
            search = spec.search.model_copy(update={"family": searched, "trials": searches[0].trials})
        changes = {
            "time": None,
            "families": families,
            "tasks": {self.task: spec.tasks[self.task].model_copy(update={"families": families})},
            "search": search,
            "combiners": tuple(each for each in spec.combiners if set(each.families) <= set(families)),
            "launcher": spec.launcher.model_copy(
                update={"workers": self.workers, "threads": self.slots[0].threads}
            ),
        }
        profiles = {name: found for name in families if (found := self._profile(latest[name]))}
        return Plan(spec.model_copy(update=changes), self.task, Inputs(self.data, profiles, (), location))

    def _options(self, name: str, done: Sequence[Step]) -> Iterator[Step]:
        """Yield the steps without their prices. A family starts with one member."""

        def step(action: Action, family: Family, trials: int = 0) -> Step:
            return Step(action, name, family, family.models(self.data.folds), trials=trials)

        family, own = self.families[name], [each for each in done if each.name == name]
        if not own:
            forms = self._forms(family.changed({"members": 1}), done)
            yield from (step("add", form)._replace(form=place) for place, form in enumerate(forms))
            return
        search = self.spec.search
        if search and name in search.family and all(each.action == "add" for each in own):
            settled = [each.trials for each in done if each.trials][:1]  # a spec has one count for all
            fewer = range(search.trials - search.wave, FEWEST_TRIALS - 1, -search.wave)
            yield from (step("search", own[-1].family, n) for n in settled or (search.trials, *fewer))
        if (members := own[-1].family.members) < family.members:
            yield step("grow", own[-1].family.changed({"members": members + 1}))

    def _forms(self, family: Family, done: Sequence[Step]) -> list[Family]:
        """List a family's forms, best first. No form borrows an encoder that the plan already has."""
        kind, work, used = KINDS[family.kind], self.costs.work, {_files(step.family) for step in done}
        unused = [other for other in self.families.values() if _files(other) not in used]
        forms = [family, *kind.smaller_encoders(family, unused, work)]
        return [*forms, *kind.cheaper_forms(forms[-1], work)]

    def _profile(self, step: Step) -> Profile | None:
        return self._profiles.get(_profile_key(step))


def _files(family: Family) -> Hashable:
    return tuple(getattr(family, setting) for setting in family.pretrained)


def _profile_key(step: Step) -> Hashable:
    return step.name, _files(step.family), step.family.trunk_layers


def _lacking(store: Store, plan: Plan, step: Step) -> list[Part]:
    """Return the most models that a step has yet to train. A search gives the bag other settings."""
    if step.name in plan.searched and step.name not in plan.outcomes:
        return _all_parts(plan, step)
    members = plan.members(step.name)[-1:] if step.action == "grow" else plan.members(step.name)
    found, parts = find_members(store, chain(*members)), plan.parts(step.name)
    return [part for jobs in members for part, job in zip(parts, jobs, strict=True) if job.key not in found]


def _all_parts(plan: Plan, step: Step) -> list[Part]:
    """Return the models of any search, and then of one member. Under folds, a trial leaves one out."""
    trials = plan.search.most_jobs if step.action == "search" else 0
    return [Part(Role.FOLD, 0) if plan.data.folds else Part(Role.WHOLE)] * trials + plan.parts(step.name)
