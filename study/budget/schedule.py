"""Steps that train side by side, and when each of them will end."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from study.members.base import Family

Action = Literal["add", "search", "grow"]  # a family, its settings, or its bag by one member


class Step(NamedTuple):
    action: Action
    name: str  # the family's
    family: Family  # as it would then be
    models: int = 1  # of each of its members
    jobs: tuple[float, ...] = ()  # the estimated seconds of each one that the store lacks
    closing: float = 0  # the seconds that it adds to the report and the export
    trials: int = 0  # of a search
    form: int = 0  # its place among its family's forms, where 0 is the family as the spec has it


@dataclass(frozen=True)
class Schedule:
    """Each job goes to the first free worker, in the order of the steps. Only the longest jumps the queue."""

    workers: int
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> Self:
        return replace(self, steps=(*self.steps, step))

    @cached_property
    def leader(self) -> Step | None:
        """The step whose first job starts at once, since it would otherwise end long after the rest."""
        busy = [step for step in self.steps if step.jobs]
        return max(busy, key=lambda step: step.jobs[0]) if busy and self.workers > 1 else None

    @cached_property
    def ends(self) -> list[float]:
        """For each step, the seconds from the start until it and its family's earlier steps have ended."""
        loads, ends = [0.0] * self.workers, dict.fromkeys((step.name for step in self.steps), 0.0)
        if self.leader:
            loads[0] = self.leader.jobs[0]
        found = []
        for step in self.steps:
            leads = step is self.leader
            ends[step.name] = max(ends[step.name], step.jobs[0] if leads else 0)
            for seconds in step.jobs[leads:]:
                loads[worker := loads.index(min(loads))] += seconds
                ends[step.name] = max(ends[step.name], loads[worker])
            found.append(ends[step.name])
        return found

    @property
    def seconds(self) -> float:
        return max(self.ends, default=0)

    @property
    def closing(self) -> float:
        return sum(step.closing for step in self.steps)
