"""Which step to take next. It only decides: it reads no clock and no store, and trains nothing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from study.members.base import Family

MARGIN = 1.25  # times its estimate, which a step must have room for if it has a cheaper form
MARGIN_FOR_FOLDS = 2.5  # if that form has fewer folds, since another family gains more than more folds do
PRIOR_SECONDS = 20  # of work for which the estimates count as right, so that one short step says little
LEAST_GAIN = 0.005  # of the vote's loss, below which a step has added nothing
LEAST_CORRECTION = 0.7  # since a step that found its encoder's pass in the cache says nothing of speed

Action = Literal["add", "search", "grow"]  # a family, its settings, or its bag by one member


class Step(NamedTuple):
    action: Action
    name: str  # the family's
    family: Family  # as it would then be
    models: int  # of each of its members
    seconds: float  # as estimated, for the jobs that the store lacks
    closing: float  # that the report and the export would then need
    trials: int = 0  # of a search


class Outcome(NamedTuple):
    step: Step
    state: Literal["finished", "failed", "late"]
    seconds: float = 0
    loss: float = 0  # of the vote on dev, after the step


def next_step(candidates: Sequence[Step], outcomes: Sequence[Outcome], seconds_left: float) -> Step | None:
    """The first that fits, in the order of `_ranked`. It has its estimate as it was given.

    The forms that one step could take come best first.
    """
    if any(outcome.state == "late" for outcome in outcomes):
        return None
    failed = {(each.step.action, each.step.name) for each in outcomes if each.state == "failed"}
    steps = [step for step in candidates if (step.action, step.name) not in failed]
    ordered, scale = _ranked(steps, outcomes), correction(outcomes)
    for step, cheaper in zip(ordered, [*ordered[1:], None], strict=False):
        # What the store holds is never refused, so that a rerun ends as the first run did.
        if not step.seconds or _margin(step, cheaper) * scale * step.seconds <= seconds_left - step.closing:
            return step
    return None


def gains(outcomes: Sequence[Outcome]) -> list[tuple[Step, float]]:
    """The share of the vote's loss that each finished step took off. The first one made the vote."""
    done = [each for each in outcomes if each.state == "finished"]
    later = [
        (after.step, 1 - after.loss / before.loss if before.loss else 0) for before, after in pairwise(done)
    ]
    return [(each.step, 1.0) for each in done[:1]] + later


def _ranked(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> list[Step]:
    """New families, then the search, and then more members. What has not gained waits, or gets no more.

    A family waits behind the others if the last one of its kind added nothing.
    """
    history = gains(outcomes)
    kinds = {step.family.kind: gain for step, gain in history if step.action == "add"}
    latest = {step.name: gain for step, gain in history if step.action != "search"}
    adding = [step for step in steps if step.action == "add"]
    searches = [step for step in steps if step.action == "search"]
    growing = [step for step in steps if step.action == "grow" and latest[step.name] >= LEAST_GAIN]
    adding.sort(key=lambda step: kinds.get(step.family.kind, 1) < LEAST_GAIN)
    growing.sort(key=lambda step: -latest[step.name])
    return [*adding, *searches, *growing]


def correction(outcomes: Sequence[Outcome]) -> float:
    """What the steps took, against their estimates. A search's is only the most that it could take."""
    timed = [
        each
        for each in outcomes[1:]
        if each.state == "finished" and each.step.seconds and each.step.action != "search"
    ]
    taken = PRIOR_SECONDS + sum(each.seconds for each in timed)
    return max(taken / (PRIOR_SECONDS + sum(each.step.seconds for each in timed)), LEAST_CORRECTION)


def _margin(step: Step, following: Step | None) -> float:
    if not following or (following.action, following.name) != (step.action, step.name):
        return 1
    return MARGIN_FOR_FOLDS if following.models < step.models else MARGIN
