"""A system's scores, with intervals and paired differences against its rivals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self, cast

from study.analysis.results import About, Measures, Scores, SplitName
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.bootstrap import Bootstrap, Estimate, Estimates
from study.analysis.stats.splits import Splits
from study.ensembles.combiner import Vote
from study.ensembles.system import System


@dataclass(frozen=True)
class Scored:
    about: About
    splits: Splits
    by_row: dict[SplitName, Estimates]
    by_group: dict[SplitName, Estimates]
    spread: Mapping[SplitName, Mapping[str, float]]

    @classmethod
    def of(cls, about: About, splits: Splits, estimate: Callable[[SplitName, Bootstrap], Estimates]) -> Self:
        by_row = {name: estimate(name, split.by_row) for name, split in splits.items()}
        by_group = {name: estimate(name, split.by_group) for name, split in splits.items() if split.by_group}
        return cls(about, splits, by_row, by_group, {})

    def over(self, rival: "Scored", split: SplitName) -> Estimate:
        """Return the paired difference in the task's metric, by whole groups if the split has enough."""
        ours, theirs = (each.by_group.get(split, each.by_row[split]) for each in (self, rival))
        return ours[self.splits[split].metric] - theirs[self.splits[split].metric]

    def on(self, split: SplitName, rivals: Mapping[str, "Scored"]) -> Scores | None:
        if split not in self.splits:
            return None
        estimates, grouped, metric = self.by_row[split], self.by_group.get(split), self.splits[split].metric
        return {
            **cast(Measures, {name: float(estimate.value) for name, estimate in estimates.items()}),
            "interval": estimates[metric].interval(),
            "intervals": {name: estimate.interval() for name, estimate in estimates.items()},
            "group_interval": grouped[metric].interval() if grouped else None,
            "spread": self.spread.get(split),
            "versus": {
                role: self.over(rival, split).as_difference()
                for role, rival in rivals.items()
                if rival is not self
            },
        }


def resamples_members(system: System) -> bool:
    """Return whether the interval resamples members, and so is computed from their probabilities."""
    return not (system.fitted_parts or system.rules) and any(len(bag) > 1 for bag in system.members.values())


def score_system(candidate: Candidate, splits: Splits) -> Scored:
    system = candidate.system
    resampled = resamples_members(system)

    def estimate(split: SplitName, draws: Bootstrap) -> Estimates:
        rows = splits[split].rows
        if resampled and isinstance(system.combiner, Vote):
            bags = {family: bag[:, rows] for family, bag in candidate.member_probabilities(split).items()}
            return draws.vote(system.combiner.ballots(bags))
        return draws.fixed(candidate.answers(split)[rows])

    return Scored.of(_about(candidate, resampled), _held_out(candidate, splits), estimate)


def score_at_point(candidate: Candidate, splits: Splits) -> Scored:
    """Score at the operating point. Only rows are resampled, as the threshold fits these members."""
    return Scored.of(
        _about(candidate, False),
        _held_out(candidate, splits),
        lambda split, draws: draws.fixed(candidate.served(split)[splits[split].rows]),
    )


def score_singles(bag: Candidate, title: str, splits: Splits) -> Scored:
    """Return the mean score and the spread of a bag's single members, which are drawn as the bag's are."""
    [family] = bag.system.members
    about: About = {**_about(bag, True), "title": f"one {title}, the mean of {bag.members}", "members": 1}
    if bag.system.has_thresholds:  # they are the bag's, which has seen all of dev
        about = {**about, "optimistic": True, "out_of_fold": False}
    answers = {
        name: bag.system.decision.alone(*bag.member_probabilities(name).values())[:, splits[name].rows]
        for name in splits
    }
    scores = {name: split.score(answers[name]) for name, split in splits.items()}
    spread = {
        name: {"sd": float(each.std(ddof=1)), "lowest": float(each.min()), "highest": float(each.max())}
        for name, each in scores.items()
    }
    scored = Scored.of(about, splits, lambda split, draws: draws.single(answers[split], family))
    return replace(scored, spread=spread)


def _held_out(candidate: Candidate, splits: Splits) -> Splits:
    """Return the splits that the system has not trained on, which for a refit excludes dev."""
    return {name: split for name, split in splits.items() if name != "dev" or not candidate.system.refit}


def _about(candidate: Candidate, resampled: bool) -> About:
    system = candidate.system
    return {
        "title": candidate.title,
        "members": candidate.plan.base_members or candidate.members,  # an aggregator is no member
        "families": list(system.members),
        "weights": candidate.weights,
        "fitted_parts": candidate.fitted_parts,
        "out_of_fold": system.fitted_parts > 0 and not system.refit,
        "optimistic": candidate.plan.optimistic,
        "transductive": system.transductive or candidate.plan.transductive,
        "resampled": "members and rows" if resampled else "rows",
    }
