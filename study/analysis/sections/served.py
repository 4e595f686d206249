"""Each system as it would be served: without collapsed members, at its operating point, and on new posts."""

from collections.abc import Mapping

import numpy as np

from study.analysis.pool import count
from study.analysis.results import Estimated, ServedResults, ServedScores, SplitName
from study.analysis.sections.scores import Scored, score_at_point, score_system
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import Split, Splits, varies
from study.analysis.stats.totals import Totals
from study.core.metrics import Flags, Floats, Ints

FEWEST_OF_A_CLASS = 5  # scored rows; with fewer, one post moves the class's recall by a quarter or more


def score_served(candidate: Candidate, planned: Scored, new: Splits) -> Scored:
    """Score the system as served, reusing its score as `planned` where nothing differs."""
    if candidate.at_point:
        return score_at_point(candidate, new)
    is_same = not candidate.with_collapsed and not any(split.copies for split in new.values())
    return planned if is_same else score_system(candidate, new)


def served_results(candidate: Candidate, scored: Scored, rivals: Mapping[str, Scored]) -> ServedResults:
    """Return the served scores, with all that a reader needs in order to weigh them."""
    plan = candidate.plan
    return {
        **scored.about,
        "dev": _scores(candidate, scored, rivals, "dev"),
        "test": _scores(candidate, scored, rivals, "test"),
        "collapsed": candidate.has_collapsed,
        "at_point": candidate.at_point,
        "left_out": count(plan.with_collapsed.members) - count(plan.members) if plan.with_collapsed else 0,
    }


def _scores(
    candidate: Candidate, scored: Scored, rivals: Mapping[str, Scored], name: SplitName
) -> ServedScores | None:
    if not (scores := scored.on(name, rivals)):
        return None
    data, split, given = candidate.data, scored.splits[name], candidate.served(name)
    answers, usual = given[split.rows], candidate.answers(name)[split.rows]
    decided = data.scored(name)
    sizes = split.target.indicators(split.truth).sum(0)
    large = sizes >= FEWEST_OF_A_CLASS
    return {
        **scores,
        "rows": len(split.truth),
        "copies": split.copies,
        "all_rows": split.target.score_answers(data.targets(name)[decided], given[decided], split.metric),
        "before_point": float(split.score(usual)),
        "beats_guessing": _beats_guessing(split, usual) or _beats_guessing(split, answers),
        "small_classes": {data.labels[at]: int(sizes[at]) for at in np.flatnonzero(~large)},
        "large_classes": _score_among(large, split, answers),
    }


def _beats_guessing(split: Split, answers: Ints) -> bool | None:
    """Return whether the answers beat guessing beyond noise, or None if the rows have one label."""
    if not varies(split.truth):
        return None
    low, _ = split.by_row.estimate(lambda totals: totals.skill(split.target.multilabel), answers).interval()
    return bool(low > 1e-9)


def _score_among(classes: Flags, split: Split, answers: Ints) -> Estimated | None:
    """Return the metric over some classes on all rows, unless they are all or too few of the classes."""
    if classes.all() or classes.sum() < split.target.fewest:
        return None

    def measure(totals: Totals) -> Floats:
        return Totals(*(counts[..., classes] for counts in totals)).f1(split.metric)

    return split.by_row.estimate(measure, answers).as_score()
