"""Filling a schedule: the planner chooses each step, and a family is fetched only once it is chosen."""

from collections.abc import Sequence
from itertools import chain

from study.budget.candidates import Candidates
from study.budget.clock import Clock
from study.budget.planner import Outcome, next_step
from study.budget.schedule import Schedule, Step
from study.core.errors import StudyError, UserError
from study.core.terminal import err
from study.members.kinds import KINDS
from study.spec.duration import as_duration
from study.store.contract import Store


class Planning:
    """The spec's first family is the one that a run can't do without."""

    def __init__(self, candidates: Candidates, clock: Clock) -> None:
        self.candidates, self.clock = candidates, clock
        self.first = next(iter(candidates.families))
        self.offered: list[Step] = []  # when the planner found none that fitted
        self.left_out: dict[str, str] = {}  # with the reasons

    def opening(self, store: Store | None) -> Schedule:
        """Plan the whole time, on one worker with every core if that affords a family a better form."""
        found = []
        for slots in self.candidates.layouts:
            self.candidates.costs.machine.slots = slots
            found.append((slots, schedule := self._opening(store)))
            if not any(self._shortfalls(schedule)):
                break
        self.candidates.costs.machine.slots, schedule = min(found, key=lambda each: self._shortfalls(each[1]))
        if not schedule.steps:
            raise self._too_short(store)
        return schedule

    def following(self, outcomes: Sequence[Outcome], store: Store) -> Schedule:
        """Plan whatever time the finished steps have left."""
        self.candidates.costs.machine.measure()
        return self._filled(Schedule(self.candidates.workers), outcomes, store)

    def leave_out(self, what: str, reason: str) -> None:
        self.left_out[what] = reason
        err.print(f"plan: {what} is left out. {reason}")

    def _opening(self, store: Store | None) -> Schedule:
        empty, reserved = Schedule(self.candidates.workers), self.candidates.costs.opening()
        if not (first := self._next([self.first], empty, [], store, reserved)):
            return empty
        return self._filled(empty.then(first), [], store, reserved)

    def _filled(
        self, schedule: Schedule, outcomes: Sequence[Outcome], store: Store | None, reserved: float = 0
    ) -> Schedule:
        while step := self._next(list(self.candidates.families), schedule, outcomes, store, reserved):
            schedule = schedule.then(step)
        return schedule

    def _next(
        self,
        names: list[str],
        schedule: Schedule,
        outcomes: Sequence[Outcome],
        store: Store | None,
        reserved: float,
    ) -> Step | None:
        """Fetch a family only if it could fit at its least, and then judge it again at its real price."""
        done = [each.step for each in outcomes if each.state == "finished"]
        earlier, reserved = (
            [*done, *schedule.steps],
            reserved + self.candidates.closing(self.candidates.plan(done)),
        )
        steps = {name: self._steps(name, earlier, store) for name in names}
        while step := next_step([*chain(*steps.values())], schedule, outcomes, self.clock.left - reserved):
            if self.candidates.is_profiled(step):
                return step
            steps[step.name] = self._steps(step.name, earlier, store, step)
        self.offered = [*chain(*steps.values())]
        return None

    def _steps(
        self, name: str, earlier: list[Step], store: Store | None, to_profile: Step | None = None
    ) -> list[Step]:
        try:
            if to_profile:
                with self.clock.paused():
                    KINDS[to_profile.family.kind].download(to_profile.family)
                self.candidates.profile(to_profile)
            steps = [] if name in self.left_out else self.candidates.steps(name, earlier, store)
            return self.candidates.within_size(steps, earlier) if earlier else steps  # there must be a model
        except (UserError, StudyError) as error:
            if not earlier:
                raise
            self.leave_out(name, str(error))
            return []

    def _shortfalls(self, schedule: Schedule) -> list[float]:
        """Say for each family, in the spec's order, how far its form is from the best one."""
        forms = {step.name: step.form for step in schedule.steps if step.action == "add"}
        return [
            forms.get(name, float("inf")) for name in self.candidates.families if name not in self.left_out
        ]

    def _too_short(self, store: Store | None) -> UserError:
        least = Schedule(self.candidates.workers).then(self.candidates.steps(self.first, [], store)[-1])
        fixed = (
            self.clock.used
            + self.candidates.costs.opening()
            + self.candidates.closing(self.candidates.plan([]))
        )
        return UserError(
            f"time: {self.candidates.spec.time} is too short for even the {self.first} member here. "
            f"Allow at least {as_duration(1.2 * (fixed + least.seconds + least.closing) + 5)}."
        )
