"""Training one schedule after another, until the planner has no more.

The clock decides only which jobs the plan holds, never what a job computes.
"""

import math
import time
from typing import Any

from study.analysis.pool import stack
from study.analysis.sections.clock import Moment, against_the_clock
from study.analysis.selection.gains import vote_loss
from study.budget.account import left_undone
from study.budget.candidates import Candidates
from study.budget.clock import Clock
from study.budget.planner import LEAST_GAIN, Outcome, correction, gains
from study.budget.planning import Planning
from study.budget.schedule import Schedule, Step
from study.core.errors import StudyError, UserError
from study.core.metrics import METRIC_TITLES
from study.core.terminal import err
from study.data.task import TaskData
from study.engine.engine import Engine
from study.engine.scheduler import Trained
from study.engine.stages.members import bag
from study.plan.job import Job
from study.plan.plan import Plan
from study.spec import Spec
from study.spec.duration import as_duration, seconds_in
from study.store.contract import Store
from study.store.evidence import gather
from study.store.records import find_members
from study.store.room import check_room

SLACK = 0.05  # of the time, by which a step may overrun before it is stopped


class Budget:
    def __init__(self, spec: Spec, data: TaskData, started: float, earlier: Store | None) -> None:
        """Plan before a store is opened, so that too short a time leaves nothing behind."""
        assert spec.time
        self.clock, self.candidates = Clock(seconds_in(spec.time), started), Candidates(spec, data)
        self.planning = Planning(self.candidates, self.clock)
        self.schedule = self.planning.opening(earlier)
        self.outcomes: list[Outcome] = []
        self.moments: list[Moment] = []
        self.interrupted = False

    def plan(self, *further: Step, location: str = "") -> Plan:
        """Build the plan from the finished steps, and from these."""
        return self.candidates.plan([*self._done, *further], location)

    def spend(self, engine: Engine[Store]) -> None:
        """Train until the time is used. Once there is a model, Ctrl-C only ends the training."""
        try:
            while self.schedule.steps:
                if not self._carry_out(engine):
                    err.print("Time is up. The model is made of what has finished.")
                    break
                self.schedule = self.planning.following(self.outcomes, engine.store)
        except KeyboardInterrupt:
            if not self.outcomes:
                raise
            self.interrupted = True
            err.print("Stopping. The model is made of what has finished.")
        engine.scheduler.stop()
        self._keep_finished(engine)
        for name in self.candidates.families:
            if not (name in self.plan().families or name in self.planning.left_out or self.interrupted):
                err.print(f"plan: {name} is left out, as it would not finish in time.")

    def account(self) -> dict[str, Any]:
        """Say for the report what the time bought, and what it left undone."""
        spec, task, data = self.candidates.spec, self.candidates.task, self.candidates.data
        undone = left_undone(self.planning, self.outcomes)
        facts = {"limit": spec.time, "seconds": self.clock.used, "interrupted": self.interrupted}
        return facts | {"undone": list(undone)} | against_the_clock(spec, task, data, self.moments)

    @property
    def _done(self) -> list[Step]:
        return [outcome.step for outcome in self.outcomes if outcome.state == "finished"]

    def _carry_out(self, engine: Engine[Store]) -> bool:
        """Start the schedule's jobs, take in its steps as they end, and return whether all were in time."""
        schedule, started = self.schedule, time.monotonic()
        closing = self.candidates.closing(self._done) + schedule.closing
        deadline = started + self.clock.left - closing + SLACK * self.clock.limit
        self._announce(schedule)
        check_room(engine.store, self._on(engine, *schedule.steps).plans(), ["bag"])
        engine.scheduler.start(self._queue(engine))
        ends = list(zip(schedule.steps, schedule.ends, strict=True))
        for step, expected in sorted(ends, key=lambda end: end[1] * (not self._is_first(end[0]))):
            outcome = self._take(engine, step, deadline)
            timed = any(step.jobs) and not self._is_first(step)  # which pays for starting the workers
            self.outcomes.append(
                outcome._replace(seconds=time.monotonic() - started, expected=expected * timed)
            )
            if outcome.state == "late":
                return False
        return True

    def _queue(self, engine: Engine[Store]) -> list[Job]:
        """List the schedule's jobs in the order in which they start. A search starts its own."""
        steps, leader, queue = self.schedule.steps, self.schedule.leader, list[Job]()
        for at, step in enumerate(steps):
            if step.action != "search":
                [plan] = self._on(engine, *steps[: at + 1]).plans()
                jobs = plan.bag(step.name) if step.action == "add" else plan.members(step.name)[-1]
                queue = [*jobs[:1], *queue, *jobs[1:]] if step is leader else [*queue, *jobs]
        return queue

    def _take(self, engine: Engine[Store], step: Step, deadline: float) -> Outcome:
        """Wait for a step. The first one has no deadline, and must not fail."""
        if step.action != "add" and step.name not in self.plan().families:  # its family has just failed
            return Outcome(step, "failed")
        try:
            trained = self._train(
                self._on(engine, step), step, math.inf if self._is_first(step) else deadline
            )
            trained.require()
        except (UserError, StudyError) as error:
            if self._is_first(step):
                raise
            self.planning.leave_out(step.name if step.action == "add" else "a step", str(error))
            return Outcome(step, "failed")
        return Outcome(step, "late") if trained.late else self._finished(engine, step)

    @staticmethod
    def _train(engine: Engine[Store], step: Step, deadline: float) -> Trained:
        if step.action == "search":
            from study.engine.stages.search import search  # it imports Optuna

            if (searched := search(engine, deadline)).late or searched.problems:
                return searched
        return bag(engine, lambda plan, family: family == step.name, deadline)

    def _keep_finished(self, engine: Engine[Store]) -> None:
        """Take in the steps that had ended while an earlier one was still awaited."""
        awaited = [outcome.step for outcome in self.outcomes]
        for step in (each for each in self.schedule.steps if each not in awaited and each.action != "search"):
            jobs = self._on(engine, step).plans()[0].bag(step.name)
            if len(find_members(engine.store, jobs)) == len({job.key for job in jobs}):
                self.outcomes.append(self._finished(engine, step))

    def _is_first(self, step: Step) -> bool:
        return (step.action, step.name) == ("add", self.planning.first)

    def _on(self, engine: Engine[Store], *steps: Step) -> Engine[Store]:
        return engine.on(self.plan(*steps, location=engine.inputs[self.candidates.task].location))

    def _finished(self, engine: Engine[Store], step: Step) -> Outcome:
        """Print how the step's family does alone, and what the step did for the vote."""
        [plan] = self._on(engine, step).plans()
        bags, data, metric = gather(engine.store, plan).bags, plan.data, plan.task.metric
        outcome = Outcome(step, "finished", loss=vote_loss(bags, data))
        self.moments.append(Moment(step.name, step.action, self.clock.used, not any(step.jobs), bags))
        score = data.target.score(data.targets("dev"), stack(bags[step.name], "dev").mean(0), metric)
        _, gain = gains([*self.outcomes, outcome])[-1]
        effect = f"cut the vote's loss by {gain:.1%}" if gain >= LEAST_GAIN else "added nothing to the vote"
        err.print(
            f"plan: after {as_duration(self.clock.used)}, {step.name} has {100 * score:.1f} "
            f"{METRIC_TITLES[metric]} on {len(data.splits['dev']):,} dev rows."
            + (f" This step {effect}." if self.outcomes else "")
        )
        return outcome

    def _announce(self, schedule: Schedule) -> None:
        for step, end in zip(schedule.steps, schedule.ends, strict=True):
            what = {
                "add": step.family.describe(),
                "search": f"{step.trials} trials",
                "grow": "one more member",
            }
            if any(step.jobs):
                estimate = as_duration(end * correction(self.outcomes))
                err.print(f"plan: {step.name} ({what[step.action]}) should be done in about {estimate}.")
