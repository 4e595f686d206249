"""The policy of a run with a time limit: one schedule after another, until the planner has no more.

The clock decides only which jobs the plan holds, never what a job computes.
"""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

from study.analysis.sections.clock import StepSnapshot, scores_over_time, vote_on_dev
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
from study.engine.policy import Policy, S, Stage
from study.engine.scheduler import Trained
from study.engine.stages.members import bag
from study.plan.job import Job
from study.plan.plan import Plan
from study.spec import Spec
from study.spec.duration import as_duration, seconds_in
from study.spec.saving import to_yaml
from study.store.clocks import record_clock
from study.store.contract import Store
from study.store.evidence import gather
from study.store.format import Artifact
from study.store.records import find_members
from study.store.room import check_room
from study.store.tasks import record_plan, record_task

SLACK = 0.1  # of the time, by which a step may overrun, since one that is stopped has gained nothing


class Budget(Policy):
    def __init__(
        self, spec: Spec, tables: Mapping[str, TaskData], started: float, earlier: Store | None
    ) -> None:
        """Plan before a store is opened, so that too short a time leaves nothing behind."""
        assert spec.time
        [data] = tables.values()
        self.clock, self.candidates = Clock(seconds_in(spec.time), started), Candidates(spec, data)
        self.planning = Planning(self.candidates, self.clock)
        self.schedule = self.planning.opening(earlier)
        self.outcomes: list[Outcome] = []
        self.moments: list[StepSnapshot] = []
        first = self._plan(self.schedule.steps[0])
        self.spec, self.inputs, self.slots = first.spec, {first.name: first.inputs}, self.candidates.slots

    def next_stage(self, engine: Engine[Store], trained: Trained) -> Stage | None:
        """Schedule whatever time the finished steps have left."""
        if self.outcomes and self.outcomes[-1].state == "late":
            err.print("Time is up. The model is made of what has finished.")
            return None
        if self.outcomes:
            self.schedule = self.planning.following(self.outcomes, engine.store)
        return self._train_schedule if self.schedule.steps else None

    def stop_early(self) -> bool:
        """Once there is a model, let Ctrl-C end only the training."""
        if self.outcomes:
            err.print("Stopping. The model is made of what has finished.")
        return bool(self.outcomes)

    def finish(self, engine: Engine[S], trained: Trained) -> Engine[S]:
        """Stop the workers, and record the plan that the finished steps make up."""
        engine.scheduler.stop()
        self._keep_finished(engine)
        store, plan = engine.store, self._plan()
        for name in self.candidates.families:
            if not (name in plan.families or name in self.planning.left_out or trained.interrupted):
                err.print(f"plan: {name} is left out, as it would not finish in time.")
        plan = replace(plan, inputs=record_task(store, plan.spec, plan.name, plan.inputs))
        record_plan(store, self.candidates.spec, plan.spec)
        record_clock(store, plan, self._account(trained))
        store.files.write_text(engine.run_id, Artifact.PLAN, to_yaml(plan.spec), checked=False)
        return engine.on(plan)

    def _plan(self, *further: Step, location: str = "") -> Plan:
        """Build the plan from the finished steps, and from these."""
        return self.candidates.plan([*self._done, *further], location)

    def _account(self, trained: Trained) -> dict[str, Any]:
        """Describe for the report what the time bought, and what it left undone."""
        spec, task, data = self.candidates.spec, self.candidates.task, self.candidates.data
        undone = left_undone(self.planning, self.outcomes)
        facts = {"limit": spec.time, "seconds": self.clock.used, "interrupted": trained.interrupted}
        return facts | {"undone": list(undone)} | scores_over_time(spec, task, data, self.moments)

    @property
    def _done(self) -> list[Step]:
        return [outcome.step for outcome in self.outcomes if outcome.state == "finished"]

    def _train_schedule(self, engine: Engine[Store]) -> Trained:
        """Start the schedule's jobs, and take in its steps as they end. A step that fails is left out."""
        schedule, started = self.schedule, time.monotonic()
        closing = self.candidates.closing(self._plan()) + schedule.closing
        deadline = started + self.clock.left - closing + SLACK * self.clock.limit
        self._announce(schedule)
        check_room(engine.store, self._on(engine, *schedule.steps).plans(), ["bag"])
        engine.scheduler.start(self._queue(engine))
        first = [(step, 0.0) for step in schedule.steps if self._is_first(step)]  # its time includes start-up
        others = [
            end for end in zip(schedule.steps, schedule.ends, strict=True) if not self._is_first(end[0])
        ]
        for step, expected in [*first, *sorted(others, key=itemgetter(1))]:
            outcome = self._take(engine, step, deadline)
            self.outcomes.append(outcome._replace(seconds=time.monotonic() - started, expected=expected))
            if outcome.state == "late":
                break
        return Trained()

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
        """Wait for a step, and return its outcome. The first one has no deadline, and must not fail."""
        if step.action != "add" and step.name not in self._plan().families:  # its family has just failed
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
        return engine.on(self._plan(*steps, location=engine.inputs[self.candidates.task].location))

    def _finished(self, engine: Engine[Store], step: Step) -> Outcome:
        """Record a finished step, and print how its family does alone and what it did for the vote."""
        [plan] = self._on(engine, step).plans()
        bags, data, metric = gather(engine.store, plan).bags, plan.data, plan.task.metric
        outcome = Outcome(step, "finished", loss=vote_loss(bags, data))
        self.moments.append(StepSnapshot(step.name, step.action, self.clock.used, not any(step.jobs), bags))
        alone = vote_on_dev(plan.spec, plan.name, data, {step.name: bags[step.name]})
        score = data.target.score_answers(data.targets("dev"), alone.answers("dev"), metric)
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
