"""Finding collapsed members and systems: those that do hardly better than guessing."""

import numpy as np

from study.analysis.evidence import MemberResult
from study.analysis.pool import stack
from study.analysis.stats.splits import varies
from study.analysis.stats.totals import Totals
from study.core.metrics import Flags, Ints
from study.core.targets import target_of

LEAST_SKILL = 0.05  # of the way from chance to perfect
LEAST_LIFT = 0.05  # of a probability over its own mean, which tells an opinion from a constant answer


def collapsed(predicted: Ints, truth: Ints, classes: int) -> Flags:
    """Mark the systems whose answers are at chance. Rows that all have one label can't show that."""
    target = target_of(truth, classes)
    skill = Totals.of(target, truth, predicted).skill(target.multilabel)
    return np.asarray((skill <= LEAST_SKILL + 1e-12) & varies(truth))


def collapsed_members(bag: list[MemberResult], truth: Ints) -> set[int]:
    """Return the indexes of the members that have collapsed, by dev's labels.

    A member that ranks a rare label well may never make it the likeliest, so its own mean is a second bar.
    """
    if not bag:
        return set()
    probabilities = stack(bag, "dev")
    lifts = probabilities - probabilities.mean(1, keepdims=True)
    if truth.ndim > 1:
        answers = [(lifts > LEAST_LIFT).astype(np.int8)]
    else:
        likeliest = probabilities.argmax(-1)
        answers = [likeliest, np.where(lifts.max(-1) > LEAST_LIFT, lifts.argmax(-1), likeliest)]
    guessing = collapsed(np.array(answers), truth, probabilities.shape[-1])
    return {member.index for member, guesses in zip(bag, guessing.T, strict=True) if guesses.all()}
