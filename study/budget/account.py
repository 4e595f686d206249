"""What a `time` left undone, for the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from study.budget.planner import Outcome, Step, correction
from study.members.base import Family


def left_undone(
    wanted: Mapping[str, Family],
    outcomes: Sequence[Outcome],
    offered: Sequence[Step],
    faults: Mapping[str, str],
) -> Iterator[dict[str, Any]]:
    """`offered` are the steps that the planner last chose among, and `faults` say why others failed."""
    done = {(each.step.action, each.step.name): each.step for each in outcomes if each.state == "finished"}
    whole = {(step.action, step.name): step for step in reversed(offered)}  # a step's best form is its first
    failed = {(each.step.action, each.step.name) for each in outcomes if each.state == "failed"}

    def entry(name: str, what: str, step: Step | None = None) -> dict[str, Any]:
        seconds = step and step.seconds * correction(outcomes)
        return {"family": name, "what": what, "seconds": seconds, "fault": faults.get(name)}

    for name, family in wanted.items():
        if not (added := done.get(("add", name))):
            yield entry(name, "family", None if name in faults else whole.get(("add", name)))
        elif added.family.changed({"members": family.members}) != family.changed({}):
            yield entry(name, "full form")
        if ("search", name) in whole.keys() - done.keys() - failed:
            yield entry(name, "search", whole["search", name])
