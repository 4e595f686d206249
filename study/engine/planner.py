"""Spending a time limit: a spec's families are candidates, and each is trained in turn if it still fits.

The clock decides only which jobs the plan holds, never what a job computes.
"""

import threading
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

from study.core.errors import StudyError, UserError
from study.core.terminal import err
from study.data.task import TaskData
from study.engine.cheaper import cheaper_forms
from study.engine.clock import Clock
from study.engine.costs import Costs
from study.engine.engine import Engine
from study.engine.estimate import planned_jobs
from study.engine.format import Artifact, Tag
from study.engine.inputs import Inputs, inputs_of
from study.engine.plan import Plan
from study.engine.records import find_members
from study.engine.slots import gpus, slots
from study.engine.stages.train import train
from study.engine.tasks import record_plan
from study.engine.tuning import tuned
from study.members.base import Family
from study.members.kinds import KINDS
from study.members.rows import Profile, Shape
from study.members.transformer.member import EncoderFamily
from study.search.settings import Search
from study.spec import Spec
from study.spec.duration import seconds_in, typed
from study.spec.saving import to_yaml

BASE_BYTES = 450_000_000  # of a base encoder's weights, which each worker must have the memory to train
FIRST_SHARE = 0.6  # of the time, past which the first family is cut down to leave room for others
SLACK = 0.04  # of the time, by which a step may overrun before it is stopped
CAUTION = 1.25  # times its estimate, which a step must have room for if it has a cheaper form
THRIFT = 2.5  # the same if that form has fewer folds, since another family gains more than more folds do


class Planner:
    """`spec` and `inputs` are the plan so far. At first that is the least that makes a model."""

    def __init__(self, candidates: Spec, data: TaskData, started: float) -> None:
        assert candidates.time
        [self.name] = candidates.tasks
        self.candidates, self.data, self.fingerprint = candidates, data, data.fingerprint()
        self.clock = Clock(seconds_in(candidates.time), started)
        self.families = candidates.tasks[self.name].families
        settings = candidates.launcher
        uses_torch = any("torch" in KINDS[family.kind].needs for family in self.families.values())
        devices = gpus(settings, uses_torch)
        # Without folds a family is one job, which gets every core.
        if not (data.folds or devices or settings.workers or settings.threads):
            settings = settings.model_copy(update={"workers": 1})
        self.slots = slots(settings, BASE_BYTES * uses_torch, devices)
        self.costs = Costs(data, self.slots, candidates.passages)
        self.shapes: dict[str, Shape] = {}
        self.interrupted = False
        self.spec, self.inputs = self._first()

    def train(self, engine: Engine) -> None:
        """Leave the engine with the largest plan that finished. Ctrl-C ends the training, not the command."""
        engine.slots = self.slots
        self._prefer_finished(engine)
        train(engine)
        engine.raise_problems()
        try:
            self._announce(engine)
            for name in list(self.families)[1:]:
                self._add(engine, name)
            self._search(engine)
            while self._grow(engine):
                pass
        except KeyboardInterrupt:
            self.interrupted = not engine.driver.stopping.is_set()
            err.print(
                f"{'Stopping' if self.interrupted else 'Time is up'}. The model is made of what has finished."
            )
        engine.scheduler.stop()
        engine.scheduler.failures.clear()
        engine.adopt(self.spec, {self.name: self.inputs})
        record_plan(engine.store, self.candidates, self.spec)
        engine.store.files.write_text(engine.run_id, Artifact.PLAN, to_yaml(self.spec), checked=False)

    def _first(self) -> tuple[Spec, Inputs]:
        name, family = next(iter(self.families.items()))
        fixed = self.costs.opening() + self.costs.closing(1, 0, self.candidates.export)
        needs = {each: self._least(each) for each in self._variants(family)}
        room = self.clock.left - fixed
        fitting = [each for each, cost in needs.items() if cost <= FIRST_SHARE * room]
        chosen = fitting[0] if fitting else list(needs)[-1]
        if needs[chosen] > room:
            least = self.clock.used + fixed + needs[chosen]
            raise UserError(
                f"time: {self.candidates.time} is too short for even the {name} member here. "
                f"Allow at least {typed(1.2 * least + 5)}."
            )
        spec = self._spec({name: chosen})
        return spec, inputs_of(spec, self.name, self.data)

    def _prefer_finished(self, engine: Engine) -> None:
        """An earlier command with more time may have trained the first family on more."""
        [(name, chosen)] = self.spec.families.items()
        self.inputs = engine.inputs[self.name]
        for family in self._variants(self.families[name]):
            if family == chosen or not self._lacking(engine, spec := self._spec({name: family}), self.inputs):
                self.spec = self.spec if family == chosen else spec
                break
        engine.adopt(self.spec, {self.name: self.inputs})

    def _add(self, engine: Engine, name: str) -> None:
        self.costs.measure()
        earlier = engine.store.find({Tag.DATA: self.fingerprint, Tag.STAGE: "bag"})
        was_tried = any(run.data.tags[Tag.FAMILY] == name for run in earlier)
        profiles: dict[object, dict[str, Profile]] = {}  # by the layers frozen: forms share the rest
        try:
            for family, cheaper in zip_longest(variants := self._variants(self.families[name]), variants[1:]):
                if self._may_fit(family, was_tried):
                    if (depth := getattr(family, "frozen_layers", 0)) not in profiles:
                        profiles[depth] = inputs_of(self._spec({name: family}), self.name, self.data).profiles
                    spec, caution = (
                        self._spec(self.spec.families | {name: family}),
                        self._caution(family, cheaper),
                    )
                    if self._try(engine, spec, self.inputs.profiles | profiles[depth], caution):
                        return
            err.print(f"plan: {name} is left out, as it would not finish in time.")
        except (UserError, StudyError) as error:
            err.print(f"plan: {name} is left out. {error}")

    def _caution(self, family: Family, cheaper: Family | None) -> float:
        if not cheaper:
            return 1
        return THRIFT if cheaper.models(self.data.folds) < family.models(self.data.folds) else CAUTION

    def _search(self, engine: Engine) -> None:
        search = self.candidates.search
        if search and (present := tuple(name for name in search.family if name in self.spec.families)):
            self._attempt(
                engine, self._spec(self.spec.families, search.model_copy(update={"family": present}))
            )

    def _grow(self, engine: Engine) -> bool:
        """Give each bag one more member, and say whether any got one."""
        grown = False
        for name, family in self.spec.families.items():
            if family.members < self.families[name].members:
                larger = self.spec.families | {name: family.changed({"members": family.members + 1})}
                grown |= self._attempt(engine, self._spec(larger, self.spec.search))
        return grown

    def _attempt(self, engine: Engine, spec: Spec) -> bool:
        try:
            return self._try(engine, spec, self.inputs.profiles)
        except (UserError, StudyError) as error:
            err.print(f"plan: a step is left out. {error}")
            return False

    def _try(self, engine: Engine, spec: Spec, profiles: dict[str, Profile], caution: float = 1) -> bool:
        """Train what the spec adds to the plan, if that fits. It becomes the plan once it has finished."""
        inputs = replace(self.inputs, profiles=profiles)
        lacking = self._lacking(engine, spec, inputs)
        cost = sum(
            self.costs.fitting(spec.families[name], jobs, profiles[name], self._shape(spec.families[name]))
            for name, jobs in lacking.items()
        )
        if caution * cost > (room := self.clock.left - self._closing(spec, profiles)):
            return False
        if lacking:
            err.print(f"plan: next is {', '.join(lacking)}, for about {typed(cost)}.")
        engine.spec, engine.inputs = spec, {self.name: inputs}
        alarm = threading.Timer(room + SLACK * self.clock.limit, engine.driver.stopping.set)
        alarm.start()
        started = self.clock.used
        try:
            train(engine)
            engine.raise_problems()
        finally:
            alarm.cancel()
            engine.scheduler.failures.clear()
            engine.setbacks.clear()
        if lacking and not spec.search:  # a search's estimate is only the most that it could take
            self.costs.learn(cost, self.clock.used - started)
        self.spec, self.inputs = spec, inputs
        self._announce(engine)
        return True

    def _may_fit(self, family: Family, was_tried: bool) -> bool:
        """Judged before the encoder is fetched. One whose members are in the store may cost nothing."""
        room = self.clock.left - self._closing(self.spec, self.inputs.profiles)
        if not isinstance(family, EncoderFamily):
            return room > 0
        if not was_tried and self._least(family) > room:
            return False
        from study.members.transformer.encoders import fetch

        with self.clock.paused():
            fetch(family.encoder, family.revision)
        return True

    def _least(self, family: Family) -> float:
        return self.costs.fitting(family, self._jobs(family), None, self._shape(family))

    def _jobs(self, family: Family) -> int:
        return family.members * family.models(self.data.folds)

    def _closing(self, spec: Spec, profiles: dict[str, Profile]) -> float:
        size = sum(
            profiles[name].trunk_bytes + profiles[name].weight_bytes * self._jobs(family)
            for name, family in spec.families.items()
        )
        return self.costs.closing(len(spec.families), size, spec.export)

    def _lacking(self, engine: Engine, spec: Spec, inputs: Inputs) -> Counter[str]:
        """The most jobs that are still to train, by family."""
        plan = tuned(engine.store, Plan(spec, self.name, inputs))
        stages = planned_jobs(plan)
        unsettled = {job.family_name for job in stages["search"]}  # their bags will have other settings
        done = find_members(engine.store, stages["bag"])
        bags = [job for job in stages["bag"] if job.key not in done or job.family_name in unsettled]
        return Counter(job.family_name for job in [*stages["search"], *bags])

    def _variants(self, family: Family) -> list[Family]:
        """As many members as the workers train at once, and then ever cheaper forms of them."""
        at_once = max(len(self.slots) // family.models(self.data.folds), 1)
        family = family.changed({"members": min(family.members, at_once)})
        return [family, *cheaper_forms(family, self.costs, self._shape(family))]

    def _shape(self, family: Family) -> Shape | None:
        if not isinstance(family, EncoderFamily):
            return None
        if family.encoder not in self.shapes:
            from study.members.transformer.encoders import shape_of

            self.shapes[family.encoder] = shape_of(family.encoder, family.revision)
        return self.shapes[family.encoder]

    def _spec(self, families: dict[str, Family], search: Search | None = None) -> Spec:
        """With no `time`, and with the workers stated, since their threads affect a member's rounding."""
        spec, workers = self.candidates, {"workers": len(self.slots), "threads": self.slots[0].threads}
        changes = {
            "time": None,
            "families": families,
            "tasks": {self.name: spec.tasks[self.name].model_copy(update={"families": families})},
            "search": search,
            "combiners": tuple(each for each in spec.combiners if set(each.families) <= set(families)),
            "launcher": spec.launcher.model_copy(update=workers),
        }
        return spec.model_copy(update=changes)

    def _announce(self, engine: Engine) -> None:
        [plan] = engine.plans()
        chosen, metric = engine.selection(plan).chosen, plan.task.metric
        assert chosen
        target = self.data.target
        value = target.f1(target.counts(self.data.targets("dev"), chosen.answers("dev")), metric)
        err.print(
            f"plan: after {typed(self.clock.used)}, the best so far is {chosen.system.name}, with "
            f"{100 * value:.1f} {metric.replace('_f1', ' F1')} on {len(self.data.splits['dev']):,} dev rows."
        )
