"""Planned systems, fitted on dev, with dev probabilities that no fitted part has seen the labels of."""

from dataclasses import dataclass, replace

import numpy as np

from study.analysis.planned import PlannedSystem
from study.analysis.pool import Pool, count
from study.analysis.splits import SCORED
from study.core.metrics import Floats, Ints, Metric
from study.data.task import TaskData
from study.ensembles.combiner import Votes
from study.ensembles.system import System


@dataclass(frozen=True)
class Candidate:
    plan: PlannedSystem
    system: System
    pool: Pool
    probabilities: dict[str, Floats]  # by split
    dev_answers: Ints | None = None  # from thresholds that were fitted on other rows

    def answers(self, split: str) -> Ints:
        """Before any operating point."""
        if split == "dev" and self.dev_answers is not None:
            return self.dev_answers
        return self.system.decision.usual(self.probabilities[split])

    @property
    def members(self) -> int:
        return count(self.system.members) + self.plan.beneath

    @property
    def fitted_parts(self) -> int:
        return self.system.fitted_parts + (self.plan.beneath > 0)

    def votes(self, split: str) -> Votes:
        return self.pool.votes(self.system.members, split)


def fit(plan: PlannedSystem, pool: Pool, data: TaskData, metric: Metric, folds: Ints) -> Candidate | None:
    """None for a system with fitted parts where dev has too few rows to cross-validate them."""
    votes = {split: pool.votes(plan.members, split) for split in data.splits if split in SCORED}
    targets = data.targets("dev")

    def fitted(rows: Ints, unlabelled: Votes) -> System:
        known = {name: bag[:, rows] for name, bag in votes["dev"].items()}
        return System.fit(plan.name, plan.members, plan.combination, known, targets[rows], metric, unlabelled)

    system = fitted(np.arange(len(targets)), votes.get("test", votes["dev"]))
    probabilities = {split: system.predict(pool.votes(system.members, split)) for split in votes}
    answers = system.decision.usual(probabilities["dev"])
    if system.fitted_parts:
        if len(set(folds)) < 2:
            return None
        for fold in set(folds):
            # Dev stands in for the unlabelled posts, so that not even test's text reaches the choice.
            rival, held = fitted(np.flatnonzero(folds != fold), votes["dev"]), folds == fold
            probabilities["dev"][held] = rival.predict(pool.votes(rival.members, "dev"))[held]
            answers[held] = rival.decision.usual(probabilities["dev"][held])
    return Candidate(plan, system, pool, probabilities, answers if system.has_thresholds else None)


def refitted(chosen: Candidate, refits: Pool) -> Candidate:
    """The same combiner and thresholds over members that were trained on dev too."""
    name, title = f"{chosen.plan.name}/refit", f"{chosen.plan.title}, retrained on train and dev"
    system = replace(chosen.system, name=name, refit=True)
    splits = set(chosen.probabilities) - {"dev"}
    probabilities = {split: system.predict(refits.votes(system.members, split)) for split in splits}
    return Candidate(
        replace(chosen.plan, name=name, title=title, optimistic=False), system, refits, probabilities
    )
