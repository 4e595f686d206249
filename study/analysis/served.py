"""Each system as it would be served: without collapsed members, at its operating point, and on new posts."""

from functools import partial

import numpy as np

from study.analysis.candidates import Candidate
from study.analysis.members import skill, varies
from study.analysis.pool import count
from study.analysis.scores import SystemScores, score_at_point, score_system
from study.analysis.splits import Json, Split
from study.core.metrics import Flags, Floats, Ints, Metric, mean_f1
from study.data.task import TaskData

FEWEST_OF_A_CLASS = 5  # scored rows; with fewer, one post moves the class's recall by a quarter or more


def score_served(candidate: Candidate, plain: SystemScores, new: dict[str, Split]) -> SystemScores:
    """`plain` is the system's score as planned and on every row, which often is the same."""
    if candidate.at_point:
        return score_at_point(candidate, new)
    is_same = not candidate.plain and all(split.is_whole for split in new.values())
    return plain if is_same else score_system(candidate, new)


def qualified(
    entry: Json, candidate: Candidate, data: TaskData, new: dict[str, Split], metric: Metric
) -> Json:
    """A served system's entry, with all that a reader needs in order to weigh its scores."""
    plan = candidate.plan
    return entry | {
        "at_point": candidate.at_point,
        "left_out": count(plan.plain.members) - count(plan.members) if plan.plain else 0,
        **{
            name: entry[name] | _context(candidate, data, name, split, metric)
            for name, split in new.items()
            if entry[name]
        },
    }


def _context(candidate: Candidate, data: TaskData, name: str, split: Split, metric: Metric) -> Json:
    target, given = split.target, candidate.served(name)
    answers, usual = given[split.rows], candidate.answers(name)[split.rows]
    sizes = target.indicators(split.truth).sum(0)
    large = sizes >= FEWEST_OF_A_CLASS
    return {
        "rows": len(split.truth),
        "copies": split.copies,
        "all_rows": float(target.f1(target.counts(data.targets(name), given), metric)),
        "before_point": float(target.f1(target.counts(split.truth, usual), metric)),
        "beats_guessing": _beats_guessing(split, usual) or _beats_guessing(split, answers),
        "small_classes": {data.labels[at]: int(sizes[at]) for at in np.flatnonzero(~large)},
        "large_classes": _score_among(large, split, answers, metric),
    }


def _beats_guessing(split: Split, answers: Ints) -> bool | None:
    """Beyond noise. Rows that all have one label can't tell."""
    if not varies(split.truth):
        return None
    low, _ = split.by_row.measuring({"": partial(skill, split.target)}).fixed(answers)[""].interval()
    return bool(low > 1e-9)


def _score_among(classes: Flags, split: Split, answers: Ints, metric: Metric) -> Json | None:
    """The metric over some classes, on all of the rows. One class against the rest is no such score."""
    if classes.all() or classes.sum() < (1 if split.target.several else 2):
        return None

    def measure(counts: Floats) -> Floats:
        hits, actual, called = (total[..., classes] for total in split.target.totals(counts))
        return mean_f1(hits, actual, called, metric)

    return split.by_row.measuring({"": measure}).fixed(answers)[""].as_score()
