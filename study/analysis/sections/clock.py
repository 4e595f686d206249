"""How the score on dev grew while a study with a `time` trained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from study.analysis.evidence import MemberResult
from study.analysis.pool import Pool
from study.analysis.results import ClockScores, ClockStep
from study.analysis.selection.candidates import Candidate, fit
from study.analysis.selection.planned import PlannedSystem
from study.analysis.stats.bootstrap import Estimate
from study.analysis.stats.splits import cv_folds, whole_split, without_copies
from study.data.task import TaskData
from study.ensembles.decision import DecisionRule
from study.ensembles.settings import Combination
from study.spec.model import Spec

MOST_CELLS = 100_000  # dev's rows times its classes, above which fitting each step's vote would take seconds
PLAIN: tuple[str, DecisionRule] = "family", "likeliest"


class StepSnapshot(NamedTuple):
    """The state of a timed run at the end of one step."""

    family: str
    action: str
    seconds: float  # since the command began
    reused: bool  # whether the store had all of the step's members
    bags: dict[str, list[MemberResult]]  # all that had finished by then

    def record(self, dev: Estimate | None) -> ClockStep:
        return {
            "family": self.family,
            "action": self.action,
            "seconds": self.seconds,
            "reused": self.reused,
            "dev": dev.as_score() if dev else None,
        }


def scores_over_time(spec: Spec, name: str, data: TaskData, moments: Sequence[StepSnapshot]) -> ClockScores:
    """Return the vote's dev score after each step, and what the second half of the time gained."""
    if len(moments) < 2:
        return {"steps": [each.record(None) for each in moments], "vote": None, "late_gain": None}
    data = _without_test(data)
    dev = without_copies(data, "dev", whole_split(spec, name, data, "dev"))
    votes = [vote_on_dev(spec, name, data, each.bags) for each in moments]
    scores = [dev.estimate(vote.answers("dev")[dev.rows]) for vote in votes]
    middle = min(range(len(moments) - 1), key=lambda at: abs(moments[at].seconds - moments[-1].seconds / 2))
    return {
        "steps": [each.record(dev) for each, dev in zip(moments, scores, strict=True)],
        "vote": votes[-1].plan.name,
        "late_gain": {"since": middle, **(scores[-1] - scores[middle]).as_difference()},
    }


def vote_on_dev(spec: Spec, name: str, data: TaskData, bags: dict[str, list[MemberResult]]) -> Candidate:
    """Fit the vote of these bags with the spec's decision, or take a plain one where dev's size forbids."""
    folds, pool = cv_folds(spec, data), Pool(bags)
    is_fitted = len(set(folds)) > 1 and len(folds) * len(data.labels) <= MOST_CELLS
    vote, rule = ("weighted", spec.analysis.decision) if is_fitted else PLAIN
    planned = PlannedSystem(vote, {}, Combination(kind=vote), pool.members(list(bags)), optimistic=False)
    found = fit(planned, pool, _without_test(data), spec.tasks[name].metric, folds, rule)
    assert found, "a plain vote needs no folds"
    return found


def _without_test(data: TaskData) -> TaskData:
    return replace(data, splits={split: data.splits[split] for split in ("train", "dev")})
