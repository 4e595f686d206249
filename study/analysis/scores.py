"""Every system's scores, with intervals and paired differences against the baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from study.analysis.bootstrap import Bootstrap, Estimates
from study.analysis.candidates import Candidate
from study.analysis.splits import SCORED, Json, Split
from study.core.metrics import Metric
from study.ensembles.combiner import Vote


@dataclass(frozen=True)
class SystemScores:
    about: Json
    by_row: dict[str, Estimates]  # by split
    by_group: dict[str, Estimates]
    spread: dict[str, Json]


def score_system(candidate: Candidate, splits: dict[str, Split]) -> SystemScores:
    system = candidate.system
    resampled = not system.fitted_parts and any(len(bag) > 1 for bag in system.members.values())

    def estimate(split: str, draws: Bootstrap) -> Estimates:
        rows = splits[split].rows
        if resampled and isinstance(system.combiner, Vote):
            votes = {family: bag[:, rows] for family, bag in candidate.votes(split).items()}
            return draws.vote(system.combiner.ballots(votes))
        return draws.fixed(candidate.answers(split)[rows])

    return _scored(_about(candidate, resampled), _answered(candidate, splits), estimate)


def score_at_point(candidate: Candidate, splits: dict[str, Split]) -> SystemScores:
    """Its threshold was fitted to these very members, so only the rows are resampled."""
    return _scored(
        _about(candidate, False),
        _answered(candidate, splits),
        lambda split, draws: draws.fixed(candidate.served(split)[splits[split].rows]),
    )


def _answered(candidate: Candidate, splits: dict[str, Split]) -> dict[str, Split]:
    return {name: split for name, split in splits.items() if name in candidate.probabilities}


def _about(candidate: Candidate, resampled: bool) -> Json:
    system = candidate.system
    return {
        "title": candidate.title,
        "members": candidate.plan.beneath or candidate.members,  # an aggregator is no member
        "families": list(system.members),
        "weights": candidate.weights,
        "fitted_parts": candidate.fitted_parts,
        "out_of_fold": system.fitted_parts > 0 and not system.refit,
        "optimistic": candidate.plan.optimistic,
        "transductive": system.transductive,
        "resampled": "members and rows" if resampled else "rows",
    }


def score_singles(
    bag: Candidate, vote: SystemScores, title: str, splits: dict[str, Split], metric: Metric
) -> SystemScores:
    """The mean and spread of the members of one family's bag."""
    votes = {name: next(iter(bag.votes(name).values())) for name in splits}
    about = vote.about | {
        "title": f"one {title}, the mean of {bag.members}",
        "members": 1,
        "resampled": "rows",
    }
    if bag.system.has_thresholds:  # they are the bag's, which has seen all of dev
        about |= {"optimistic": True, "out_of_fold": False}
    answers = {name: bag.system.decision.usual(votes[name]) for name in splits}
    scored = _scored(about, splits, lambda split, draws: draws.single(answers[split]))
    for name, split in splits.items():
        scores = split.target.f1(split.target.counts(split.truth, answers[name]), metric)
        scored.spread[name] = {
            "sd": float(scores.std(ddof=1)),
            "lowest": float(scores.min()),
            "highest": float(scores.max()),
        }
    return scored


def entries(
    systems: dict[str, SystemScores], baselines: dict[str, str | None], metric: Metric
) -> dict[str, Json]:
    """The `systems` of results.json."""
    entry = partial(_entry, {role: systems[name] for role, name in baselines.items() if name}, metric)
    return {
        name: scored.about | {split: entry(scored, split) for split in SCORED}
        for name, scored in systems.items()
    }


def _scored(
    about: Json, splits: dict[str, Split], estimate: Callable[[str, Bootstrap], Estimates]
) -> SystemScores:
    by_row = {name: estimate(name, split.by_row) for name, split in splits.items()}
    by_group = {name: estimate(name, split.by_group) for name, split in splits.items() if split.by_group}
    return SystemScores(about, by_row, by_group, {})


def _entry(
    baselines: dict[str, SystemScores], metric: Metric, scored: SystemScores, split: str
) -> Json | None:
    if split not in scored.by_row:
        return None
    estimates, grouped = scored.by_row[split], scored.by_group.get(split)
    return {
        **{name: float(estimate.value) for name, estimate in estimates.items()},
        "interval": estimates[metric].interval(),
        "intervals": {name: estimate.interval() for name, estimate in estimates.items()},
        "group_interval": grouped[metric].interval() if grouped else None,
        "spread": scored.spread.get(split),
        "versus": {
            role: (estimates[metric] - baseline.by_row[split][metric]).as_difference()
            for role, baseline in baselines.items()
            if baseline is not scored
        },
    }
