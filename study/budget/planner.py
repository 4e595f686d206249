"""Which step joins a schedule next. It only decides: it reads no clock and no store, and trains nothing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from study.budget.schedule import Schedule, Step

MARGIN = 1.15  # times its estimate, which a step must have room for if it has a cheaper form
MARGIN_FOR_FOLDS = 1.5  # if that form has fewer folds, since another family gains more than more folds do
PRIOR_SECONDS = 20  # of work for which the estimates count as right, so that one short step says little
LEAST_GAIN = 0.005  # of the vote's loss, below which a step has added nothing
LEAST_CORRECTION = 0.7  # since a step that found its encoder's pass in the cache says nothing of speed


class Outcome(NamedTuple):
    step: Step
    state: Literal["finished", "failed", "late"]
    seconds: float = 0  # from the start of its schedule
    expected: float = 0  # likewise, as estimated
    loss: float = 0  # of the vote on dev, after the step


def next_step(
    candidates: Sequence[Step], schedule: Schedule, outcomes: Sequence[Outcome], seconds_left: float
) -> Step | None:
    """Return the first step that the schedule has room for, in the order of `_ranked`.

    The forms that one step could take come best first.
    """
    if any(step.action == "search" for step in schedule.steps):
        return None
    failed = {(each.step.action, each.step.name) for each in outcomes if each.state == "failed"}
    steps = [step for step in candidates if (step.action, step.name) not in failed]
    ordered, scale = _ranked(steps, schedule, outcomes), correction(outcomes)
    for step, cheaper in zip(ordered, [*ordered[1:], None], strict=False):
        longer = schedule.then(step)
        needed = scale * max(longer.seconds, _margin(step, cheaper) * longer.ends[-1])
        # What the store holds is never refused, so that a rerun ends as the first run did.
        if not any(step.jobs) or needed <= seconds_left - longer.closing:
            return step
    return None


def gains(outcomes: Sequence[Outcome]) -> list[tuple[Step, float]]:
    """Return the share of the vote's loss that each finished step took off. The first one made the vote."""
    done = [each for each in outcomes if each.state == "finished"]
    later = [
        (after.step, 1 - after.loss / before.loss if before.loss else 0) for before, after in pairwise(done)
    ]
    return [(each.step, 1.0) for each in done[:1]] + later


def _ranked(steps: Sequence[Step], schedule: Schedule, outcomes: Sequence[Outcome]) -> list[Step]:
    """Put new families first, then the search, and then more members for the bags that gained most.

    The search and more members wait for the gains of what is scheduled, unless a worker would be idle.
    """
    latest = {step.name: gain for step, gain in gains(outcomes) if step.action != "search"}
    adding = [step for step in steps if step.action == "add"]
    searches = [step for step in steps if step.action == "search"]
    growing = [step for step in steps if step.action == "grow" and latest.get(step.name, 1) >= LEAST_GAIN]
    growing.sort(key=lambda step: -latest.get(step.name, 1))
    if not schedule.steps:
        return [*adding, *searches, *growing]
    waiting = {step.name for step in searches}  # whose settings may yet change
    free = [step for step in growing if schedule.seconds and schedule.then(step).seconds <= schedule.seconds]
    return [*adding, *(step for step in free if step.name not in waiting)]


def correction(outcomes: Sequence[Outcome]) -> float:
    """Return what the steps took, against their estimates. A search's is only the most that it could take."""
    timed = [
        each
        for each in outcomes
        if each.state == "finished" and each.expected and each.step.action != "search"
    ]
    taken = PRIOR_SECONDS + sum(each.seconds for each in timed)
    return max(taken / (PRIOR_SECONDS + sum(each.expected for each in timed)), LEAST_CORRECTION)


def _margin(step: Step, following: Step | None) -> float:
    if not following or (following.action, following.name) != (step.action, step.name):
        return 1
    return MARGIN_FOR_FOLDS if following.models < step.models else MARGIN
