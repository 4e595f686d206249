"""What a `time` left undone, for the report."""

from collections.abc import Iterator, Sequence
from typing import Any

from study.budget.planner import Outcome, correction
from study.budget.planning import Planning
from study.budget.schedule import Schedule, Step


def left_undone(planning: Planning, outcomes: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """Yield each family, form or search that the plan lacks, with its price or the reason why it failed."""
    wanted, offered, faults = planning.candidates.families, planning.offered, planning.left_out
    done = {(each.step.action, each.step.name): each.step for each in outcomes if each.state == "finished"}
    whole = {(step.action, step.name): step for step in reversed(offered)}  # a step's best form is its first
    failed = {(each.step.action, each.step.name) for each in outcomes if each.state == "failed"}

    def entry(name: str, what: str, step: Step | None = None) -> dict[str, Any]:
        seconds = step and Schedule(planning.candidates.workers, (step,)).seconds * correction(outcomes)
        return {"family": name, "what": what, "seconds": seconds, "fault": faults.get(name)}

    for name in wanted:
        if not (added := done.get(("add", name))):
            yield entry(name, "family", None if name in faults else whole.get(("add", name)))
        elif added.form:
            yield entry(name, "full form")
        if ("search", name) in whole.keys() - done.keys() - failed:
            yield entry(name, "search", whole["search", name])
