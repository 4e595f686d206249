"""Which step to take next. It only decides: it reads no clock and no store, and trains nothing."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from study.members.base import Family

FIRST_SHARE = 0.6  # of the time, past which the first family is cut down to leave room for others
MARGIN = 1.25  # times its estimate, which a step must have room for if it has a cheaper form
MARGIN_FOR_FOLDS = 2.5  # if that form has fewer folds, since another family gains more than more folds do
PRIOR_SECONDS = 20  # of work for which the estimates count as right, so that one short step says little
LEAST_CORRECTION = 0.7  # since a step that found its encoder's pass in the cache says nothing of speed

Action = Literal["add", "search", "grow"]  # a family, its settings, or its bag by one member


class Step(NamedTuple):
    action: Action
    name: str  # the family's
    family: Family  # as it would then be
    models: int  # of each of its members
    seconds: float  # as estimated, for the jobs that the store lacks
    closing: float  # that the report and the export would then need


class Outcome(NamedTuple):
    step: Step
    state: Literal["finished", "failed", "late"]
    seconds: float = 0
    score: float = 0  # the family's, on dev


def next_step(candidates: Sequence[Step], outcomes: Sequence[Outcome], seconds_left: float) -> Step | None:
    """Every family that fits, in the candidates' order, then the search, and then more members.

    The forms in which one family could be added come best first. The step has its estimate as it was given.
    """
    if any(outcome.state == "late" for outcome in outcomes):
        return None
    if not outcomes:
        return _first(candidates, seconds_left)
    failed = {(each.step.action, each.step.name) for each in outcomes if each.state == "failed"}
    scores = {each.step.name: each.score for each in outcomes if each.state == "finished"}
    steps = [step for step in candidates if (step.action, step.name) not in failed]
    adding, searches, growing = (
        [step for step in steps if step.action == action] for action in ("add", "search", "grow")
    )
    growing.sort(key=lambda step: (step.family.members, -scores[step.name]))  # in rounds, the best bag first
    ordered, scale = [*adding, *searches, *growing], correction(outcomes)
    for step, cheaper in zip(ordered, [*ordered[1:], None], strict=False):
        # What the store holds is never refused, so that a rerun ends as the first run did.
        if not step.seconds or _margin(step, cheaper) * scale * step.seconds <= seconds_left - step.closing:
            return step
    return None


def correction(outcomes: Sequence[Outcome]) -> float:
    """What the steps took, against their estimates. A search's is only the most that it could take."""
    timed = [
        each
        for each in outcomes[1:]
        if each.state == "finished" and each.step.seconds and each.step.action != "search"
    ]
    taken = PRIOR_SECONDS + sum(each.seconds for each in timed)
    return max(taken / (PRIOR_SECONDS + sum(each.step.seconds for each in timed)), LEAST_CORRECTION)


def _first(forms: Sequence[Step], seconds_left: float) -> Step | None:
    """There must be a model, so the cheapest form may have all of the time."""
    for step in forms:
        if not step.seconds or step.seconds <= FIRST_SHARE * (seconds_left - step.closing):
            return step
    return forms[-1] if forms[-1].seconds <= seconds_left - forms[-1].closing else None


def _margin(step: Step, following: Step | None) -> float:
    if not following or (following.action, following.name) != (step.action, step.name):
        return 1
    return MARGIN_FOR_FOLDS if following.models < step.models else MARGIN
