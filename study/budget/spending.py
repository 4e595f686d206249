"""Taking the planner's steps until it has no more.

The clock decides only which jobs the plan holds, never what a job computes.
"""

import time
from itertools import chain
from typing import Any, TypeVar

from study.analysis.clock import Moment, against_the_clock
from study.analysis.gains import vote_loss
from study.analysis.pool import stack
from study.budget.account import left_undone
from study.budget.candidates import Candidates
from study.budget.clock import Clock
from study.budget.planner import LEAST_GAIN, Outcome, Step, correction, gains, next_step
from study.core.errors import StudyError, UserError
from study.core.metrics import METRIC_TITLES
from study.core.terminal import err
from study.data.task import TaskData
from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.engine.stages.members import bag
from study.members.kinds import KINDS
from study.plan.plan import Plan
from study.spec import Spec
from study.spec.duration import as_duration, seconds_in
from study.store.contract import Store
from study.store.evidence import gather

SLACK = 0.04  # of the time, by which a step may overrun before it is stopped
S = TypeVar("S", bound=Store)


class Budget:
    def __init__(self, spec: Spec, data: TaskData, started: float, earlier: Store | None) -> None:
        """The first step is found before a store is opened, so too short a time leaves nothing behind."""
        assert spec.time
        self.clock, self.candidates = Clock(seconds_in(spec.time), started), Candidates(spec, data)
        self.outcomes: list[Outcome] = []
        self.moments: list[Moment] = []
        self.offered: list[Step] = []  # when the planner found none that fitted
        self.left_out: dict[str, str] = {}  # with the reasons
        self.interrupted = False
        name, opening = next(iter(self.candidates.families)), self.candidates.costs.opening()
        if not (first := self._next([name], earlier, opening)):
            least = self.candidates.steps(name, [], earlier)[-1]
            needed = self.clock.used + opening + least.seconds + least.closing
            raise UserError(
                f"time: {spec.time} is too short for even the {name} member here. "
                f"Allow at least {as_duration(1.2 * needed + 5)}."
            )
        self.first = first

    def plan(self, *further: Step, location: str = "") -> Plan:
        """Of the steps that have finished."""
        finished = [outcome.step for outcome in self.outcomes if outcome.state == "finished"]
        return self.candidates.plan([*finished, *further], location)

    def spend(self, engine: Engine[S]) -> None:
        """The first step has no deadline, and must not fail. After it, Ctrl-C only ends the training."""
        self._announce(self.first)
        bag(engine).require()
        try:
            self.outcomes.append(self._finished(engine, self.first))
            while step := self._next(list(self.candidates.families), engine.store):
                self.outcomes.append(self._take(engine, step))
        except KeyboardInterrupt:
            self.interrupted = True
            err.print("Stopping. The model is made of what has finished.")
        engine.scheduler.stop()
        planned = self.plan().families
        for name in self.candidates.families:
            if not (name in planned or name in self.left_out or self.interrupted):
                err.print(f"plan: {name} is left out, as it would not finish in time.")

    def account(self) -> dict[str, Any]:
        """For the report: what the time bought, and what it left undone."""
        spec, task, data = self.candidates.spec, self.candidates.task, self.candidates.data
        undone = left_undone(self.candidates.families, self.outcomes, self.offered, self.left_out)
        facts = {"limit": spec.time, "seconds": self.clock.used, "interrupted": self.interrupted}
        return facts | {"undone": list(undone)} | against_the_clock(spec, task, data, self.moments)

    def _next(self, names: list[str], store: Store | None, reserved: float = 0) -> Step | None:
        """A family is fetched only if it could fit at its least. With its real price, it is judged again."""
        self.candidates.costs.machine.measure()
        steps = {name: self._steps(name, store) for name in names}
        while step := next_step([*chain(*steps.values())], self.outcomes, self.clock.left - reserved):
            if self.candidates.is_profiled(step):
                return step
            steps[step.name] = self._steps(step.name, store, step)
        self.offered = [*chain(*steps.values())]
        return None

    def _steps(self, name: str, store: Store | None, to_profile: Step | None = None) -> list[Step]:
        try:
            if to_profile:
                with self.clock.paused():
                    KINDS[to_profile.family.kind].download(to_profile.family)
                self.candidates.profile(to_profile)
            steps = [] if name in self.left_out else self.candidates.steps(name, self.outcomes, store)
            return self.candidates.within_size(steps) if self.outcomes else steps  # there must be a model
        except (UserError, StudyError) as error:
            if not self.outcomes:
                raise
            self._leave_out(name, str(error))
            return []

    def _take(self, opened: Engine[S], step: Step) -> Outcome:
        self._announce(step)
        started = time.monotonic()
        deadline = started + self.clock.left - step.closing + SLACK * self.clock.limit
        engine = opened.on(self.plan(step, location=opened.inputs[self.candidates.task].location))
        try:
            trained = self._train(engine, step, deadline)
            trained.require()
        except (UserError, StudyError) as error:
            self._leave_out(step.name if step.action == "add" else "a step", str(error))
            return Outcome(step, "failed")
        if trained.late:
            err.print("Time is up. The model is made of what has finished.")
            return Outcome(step, "late")
        return self._finished(engine, step, time.monotonic() - started)

    @staticmethod
    def _train(engine: Engine[S], step: Step, deadline: float) -> Trained:
        if step.action == "search":
            from study.engine.stages.search import search  # it imports Optuna

            if (searched := search(engine, deadline)).late or searched.problems:
                return searched
        return bag(engine, lambda plan, family: family == step.name, deadline)

    def _leave_out(self, what: str, reason: str) -> None:
        self.left_out[what] = reason
        err.print(f"plan: {what} is left out. {reason}")

    def _finished(self, engine: Engine[S], step: Step, seconds: float = 0) -> Outcome:
        """It prints how the step's family does alone, and what the step did for the vote."""
        [plan] = engine.plans()
        bags, data, metric = gather(engine.store, plan).bags, plan.data, plan.task.metric
        outcome = Outcome(step, "finished", seconds, vote_loss(bags, data))
        self.moments.append(Moment(step.name, step.action, self.clock.used, not step.seconds, bags))
        score = data.target.score(data.targets("dev"), stack(bags[step.name], "dev").mean(0), metric)
        _, gain = gains([*self.outcomes, outcome])[-1]
        effect = f"cut the vote's loss by {gain:.1%}" if gain >= LEAST_GAIN else "added nothing to the vote"
        err.print(
            f"plan: after {as_duration(self.clock.used)}, {step.name} has {100 * score:.1f} "
            f"{METRIC_TITLES[metric]} on {len(data.splits['dev']):,} dev rows."
            + (f" This step {effect}." if self.outcomes else "")
        )
        return outcome

    def _announce(self, step: Step) -> None:
        if step.seconds:
            what = {
                "add": step.family.describe(),
                "search": f"{step.trials} trials",
                "grow": "one more member",
            }
            estimate = as_duration(step.seconds * correction(self.outcomes))
            err.print(f"plan: next is {step.name} ({what[step.action]}), for about {estimate}.")
