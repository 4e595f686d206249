"""How the score on dev grew while a study with a `time` trained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from study.analysis.candidates import fit
from study.analysis.evidence import Finished
from study.analysis.planned import PlannedSystem
from study.analysis.pool import Pool
from study.analysis.splits import Json, group_numbers, whole_split, without_copies
from study.core.metrics import Ints
from study.data.splits import folds
from study.data.task import TaskData
from study.ensembles.settings import Combination
from study.spec.model import Spec

MOST_CELLS = 100_000  # dev's rows times its classes, above which a vote is judged in only two folds


class Moment(NamedTuple):
    """The end of a step."""

    family: str
    action: str
    seconds: float  # since the command began
    reused: bool  # whether the store had all of the step's members
    bags: dict[str, list[Finished]]  # all that had finished by then


def against_the_clock(spec: Spec, name: str, data: TaskData, moments: Sequence[Moment]) -> Json:
    """Each step with the vote's score after it, and what the second half of the training time gained."""
    steps = [{key: value for key, value in each._asdict().items() if key != "bags"} for each in moments]
    if len(moments) < 2:
        return {"steps": [step | {"dev": None} for step in steps], "late_gain": None}
    data = replace(data, splits={split: data.splits[split] for split in ("train", "dev")})
    dev = without_copies(data, "dev", whole_split(spec, name, data, "dev"))
    scores = [dev.estimate(_answers(spec, name, data, each.bags)[dev.rows]) for each in moments]
    middle = min(range(len(moments) - 1), key=lambda at: abs(moments[at].seconds - moments[-1].seconds / 2))
    return {
        "steps": [step | {"dev": score.as_score()} for step, score in zip(steps, scores, strict=True)],
        "late_gain": {"since": middle, **(scores[-1] - scores[middle]).as_difference()},
    }


def _answers(spec: Spec, name: str, data: TaskData, bags: dict[str, list[Finished]]) -> Ints:
    """Of the weighted vote, out of fold. If dev is too small for folds, a plain vote stands in."""
    rows, pool, settings = data.splits["dev"], Pool(bags), spec.analysis
    count = settings.folds if len(rows) * len(data.labels) <= MOST_CELLS else 2
    parts = folds(data.target.strata(data.targets("dev")), group_numbers(rows), count)
    vote = Combination(kind="weighted" if len(set(parts)) > 1 else "family")
    planned = PlannedSystem("vote", {}, vote, pool.members(list(bags)), optimistic=False)
    found = fit(planned, pool, data, spec.tasks[name].metric, parts, settings.decision)
    assert found, "a plain vote needs no folds"
    return found.answers("dev")
