"""Planned systems, fitted on dev, with dev probabilities that no fitted part has seen the labels of."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from study.analysis.passage_sample import PASSAGES, passage_rows, sampled_rows
from study.analysis.pool import Pool, count
from study.analysis.selection.collapse import collapsed
from study.analysis.selection.planned import PlannedSystem
from study.analysis.stats.splits import SCORED
from study.core.metrics import Flags, Floats, Ints, Metric
from study.data.task import TaskData
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.decision import Decision, DecisionRule
from study.ensembles.greedy import Greedy
from study.ensembles.novelty import ProbeScores
from study.ensembles.rules import Ruled, Rules
from study.ensembles.system import System
from study.ensembles.weighted import Weighted


@dataclass(frozen=True)
class Candidate:
    plan: PlannedSystem
    system: System
    pool: Pool
    data: TaskData
    probabilities: dict[str, Floats]  # by split, out of sample: a refit keeps the original's on dev
    dev_answers: Ints | None = None  # from thresholds that were fitted on other rows
    with_collapsed: "Candidate | None" = None  # the same system with those members, scored but never served
    unfamiliar: dict[str, Flags] = field(default_factory=dict)  # by split, if its system has a `novelty`
    passages: dict[str, Floats] = field(default_factory=dict)  # by split, the sampled passages' probabilities
    ruled: dict[str, Ruled] = field(default_factory=dict)  # by split, if its system has `rules`
    without_rules: "Candidate | None" = None

    def answers(self, split: str) -> Ints:
        """Return the predicted labels before any operating point."""
        if split == "dev" and self.dev_answers is not None:
            return self.dev_answers
        return self.system.decision.usual(self.probabilities[split])

    def served(self, split: str) -> Ints:
        """Return the predicted labels as served, at any operating point."""
        decision, usual = self.system.decision, self.answers(split)
        if not self.at_point:
            return usual
        given = decision.apply(self.probabilities[split])[0]
        # In a multilabel task, the other labels keep the answers that no threshold was fitted on.
        return (
            given if given.ndim == 1 else np.where(np.arange(given.shape[1]) == decision.label, given, usual)
        )

    def is_checked(self, split: str) -> bool:
        """Return whether the review flags are complete, which takes the members' answers to passages."""
        return not self.system.check or split in self.passages

    def checked(self, split: str) -> Flags:
        """Mark the posts of which it is known whether they go to review, which may be only a sample."""
        places = np.arange(len(self.probabilities[split]))
        return np.isin(places, sampled_rows(self.data, split) if split in self.passages else places)

    def has_flagged_passage(self, split: str, decision: Decision | None = None) -> Flags:
        """Mark the checked posts that pass although one of their passages is flagged."""
        decision, probabilities = decision or self.system.decision, self.probabilities[split]
        if not (check := self.system.check) or split not in self.passages:
            return np.zeros(len(probabilities), bool)
        answers, of_passages = (decision.apply(each)[0] for each in (probabilities, self.passages[split]))
        return check.reviews(answers, of_passages, passage_rows(check, self.data, split)["place"].to_numpy())

    def always_reviewed(self, split: str, decision: Decision | None = None) -> Flags:
        """Mark the checked posts that go to a person however likely their answer is."""
        return np.asarray(self.has_flagged_passage(split, decision) | self.reviewed_at_any_threshold(split))

    def reviewed_at_any_threshold(self, split: str) -> Flags:
        """Mark the posts that go to a person as unfamiliar, or by a rule."""
        by_rule = self.ruled[split].review if self.ruled else np.zeros(len(self.probabilities[split]), bool)
        return np.asarray(by_rule | self.unfamiliar.get(split, False))

    def reviewed(self, split: str) -> Flags | None:
        """Mark the checked posts that go to a person, if any can."""
        if not self.system.reviews:
            return None
        is_close = self.system.decide(self.probabilities[split])[1]
        return np.asarray(self.always_reviewed(split) | (False if is_close is None else is_close))

    @property
    def has_collapsed(self) -> bool:
        """Whether the system is at chance on dev, both before and at its operating point.

        An operating point may rightly flag few posts, or make use of a faint ranking.
        """
        answers = np.array([self.answers("dev"), self.served("dev")])
        return self.plan.collapsed or bool(
            collapsed(answers, self.data.targets("dev"), len(self.data.labels)).all()
        )

    @property
    def at_point(self) -> bool:
        """Whether dev supports the operating point's target for this system."""
        return self.system.decision.label is not None

    @property
    def title(self) -> str:
        return self.plan.title(self.system.members, self.weights)

    @cached_property
    def weights(self) -> dict[str, float] | None:
        """Each family's share of the vote, largest first, if the combiner has fitted them."""
        match self.system.combiner:
            case Weighted() as vote:
                parts = vote.influences(self.member_probabilities("dev"), self.data.target)
            case Greedy(picks=picks):
                parts = {family: sum(counts) for family, counts in picks.items()}
            case _:
                return None
        return {
            name: parts[name] / sum(parts.values()) for name in sorted(parts, key=lambda name: -parts[name])
        }

    @property
    def members(self) -> int:
        return count(self.system.members) + self.plan.base_members

    @property
    def fitted_parts(self) -> int:
        return self.system.fitted_parts + (self.plan.base_members > 0)

    def member_probabilities(self, split: str) -> MemberProbabilities:
        return self.pool.member_probabilities(self.system.members, split)

    def answered_passages(self) -> dict[str, Floats]:
        """Return the system's probabilities for the passages of each split that all its members answered."""
        known = {split: name for split, name in PASSAGES.items() if self.pool.has(self.system.members, name)}
        if not (check := self.system.check):
            return {}
        return {
            split: self.predict(name, passage_rows(check, self.data, split)["text"])
            for split, name in known.items()
        }

    def predict(self, name: str, posts: Iterable[str]) -> Floats:
        """Return the probabilities as served, for posts whose answers the members keep under this name."""
        return self.overruled(self.system.predict(self.member_probabilities(name)), name, posts).probabilities

    def overruled(self, probabilities: Floats, name: str, posts: Iterable[str]) -> Ruled:
        """Apply any rules. The matches are found once under this name, for all of the task's systems."""
        if not (rules := self.system.rules):
            return Ruled.unchanged(probabilities)
        matches = self.data.once(("rules", name), lambda: rules.match(list(posts)))
        return rules.apply(probabilities, matches, self.system.decision)

    def with_rules(self, rules: Rules) -> "Candidate":
        found = replace(self, system=replace(self.system, rules=rules), without_rules=self)
        ruled = {
            split: found.overruled(each, split, self.data.texts(split))
            for split, each in self.probabilities.items()
        }
        added = ruled["dev"].probabilities != self.probabilities["dev"]
        return replace(
            found,
            probabilities={split: each.probabilities for split, each in ruled.items()},
            dev_answers=None if self.dev_answers is None else self.dev_answers | added,
            with_collapsed=self.with_collapsed and self.with_collapsed.with_rules(rules),
            ruled=ruled,
        )

    def probe_scores(self, split: str) -> ProbeScores:
        return self.pool.probe_scores(self.system.members, split)


def fit(
    plan: PlannedSystem, pool: Pool, data: TaskData, metric: Metric, folds: Ints, rule: DecisionRule
) -> Candidate | None:
    """Fit a planned system on dev. Return None if it needs cross-validation and dev is too small."""
    by_split: dict[str, MemberProbabilities] = {
        split: pool.member_probabilities(plan.members, split) for split in SCORED if split in data.splits
    }
    targets = data.targets("dev")
    if len(set(folds)) < 2:  # some system must remain
        rule = "likeliest"

    def fitted(rows: Ints, unlabelled: MemberProbabilities) -> System:
        known = {name: bag[:, rows] for name, bag in by_split["dev"].items()}
        soft_targets = data.soft_targets("dev").take(rows)
        return System.fit(
            plan.name, plan.members, plan.combination, known, soft_targets, metric, unlabelled, rule
        )

    system = fitted(np.arange(len(targets)), by_split.get("test", by_split["dev"]))
    probabilities = {
        split: system.predict(pool.member_probabilities(system.members, split)) for split in by_split
    }
    answers = system.decision.usual(probabilities["dev"])
    if system.fitted_parts:
        if len(set(folds)) < 2:
            return None
        for fold in set(folds):
            # Dev serves as the unlabelled posts, so that not even test's text reaches the choice.
            fold_system, held_out = fitted(np.flatnonzero(folds != fold), by_split["dev"]), folds == fold
            probabilities["dev"][held_out] = fold_system.predict(
                pool.member_probabilities(fold_system.members, "dev")
            )[held_out]
            answers[held_out] = fold_system.decision.usual(probabilities["dev"][held_out])
    with_collapsed = (
        fit(plan.with_collapsed, pool, data, metric, folds, rule) if plan.with_collapsed else None
    )
    return Candidate(
        plan, system, pool, data, probabilities, answers if system.has_thresholds else None, with_collapsed
    )


def refitted(chosen: Candidate, refits: Pool) -> Candidate:
    """Return the system with the same combiner and thresholds, over members that trained on dev too."""
    name, remarks = f"{chosen.plan.name}/refit", (*chosen.plan.remarks, "retrained on train and dev")
    plan = replace(chosen.plan, name=name, remarks=remarks, optimistic=False)
    system = replace(chosen.system, name=name, refit=True)
    found = replace(chosen, plan=plan, system=system, pool=refits, with_collapsed=None)
    if "test" not in chosen.probabilities:
        return found
    flags = {"test": system.novelty.flags(found.probe_scores("test"))} if system.novelty else {}
    ruled = found.overruled(
        system.predict(found.member_probabilities("test")), "test", found.data.texts("test")
    )
    return replace(
        found,
        probabilities=chosen.probabilities | {"test": ruled.probabilities},
        ruled=chosen.ruled and chosen.ruled | {"test": ruled},
        without_rules=chosen.without_rules and refitted(chosen.without_rules, refits),
        unfamiliar=chosen.unfamiliar | flags,
        passages=chosen.passages | found.answered_passages(),
    )
