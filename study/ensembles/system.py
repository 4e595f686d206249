"""A fitted system: all that turns its members' probabilities into an answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
from pydantic import BaseModel

from study.core.errors import UserError
from study.core.metrics import Flags, Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.core.targets import Target, target_of
from study.ensembles import COMBINERS, STEPS
from study.ensembles.calibration import Calibration
from study.ensembles.combiner import Combiner, MemberProbabilities, Members, Postprocessor, Vote, by_class
from study.ensembles.decision import BalancedDecision, Decision, LabelDecision, Rule
from study.ensembles.each_label import EachLabel
from study.ensembles.logit_offsets import IdentityOffset, LengthOffset
from study.ensembles.novelty import Novelty, ProbeScores
from study.ensembles.passage_check import PassageCheck
from study.ensembles.settings import Combination

# 3 adds several labels, 5 a discount, 6 the balanced decision, 7 `Review` and what reads probes, and 8 the
# passage check. A system has the first that holds it.
FORMATS = (1, 3, 5, 6, 7, 8)
PARTS: dict[str, type[BaseModel]] = {
    "discount": LengthOffset,
    "identity": IdentityOffset,
    "novelty": Novelty,
    "check": PassageCheck,
}


@dataclass(frozen=True)
class System:
    name: str
    members: Members  # by family or aggregation, in the order in which `predict` takes them
    kind: str
    combiner: Combiner
    steps: dict[str, Postprocessor | EachLabel] = field(default_factory=dict)
    decision: Decision = field(default_factory=Decision)
    refit: bool = False  # whether its members are those trained on train and dev
    novelty: Novelty | None = None
    check: PassageCheck | None = None
    discount: LengthOffset | None = None  # only a system that was exported in formats 5 to 7 has either
    identity: IdentityOffset | None = None

    @classmethod
    def fit(
        cls,
        name: str,
        members: Members,
        combination: Combination,
        votes: MemberProbabilities,
        truth: SoftTargets,
        metric: Metric,
        unlabelled: MemberProbabilities,
        rule: Rule = "likeliest",
    ) -> Self:
        """Fit the combiner, then each step on what comes before it. Only prior shift reads `unlabelled`.

        The steps are fitted to any shares of annotators' votes, and the rest to their majority.
        """
        votes, unlabelled = _checked(votes, members), _checked(unlabelled, members)
        target, truth = target_of(truth.answers, _size(votes)), truth.scaled()
        balances = rule == "balanced" and not target.multilabel
        # One combiner serves all labels, since a rare one has too few rows to weigh members by. It need not
        # favour the rare answer, as the thresholds do that.
        aim = "weighted_f1" if target.multilabel else "macro_f1" if balances else metric
        choices = truth.as_choices()
        combiner = COMBINERS[combination.kind].fit(
            _choices(votes, target), choices.answers, aim, choices.weights
        )
        known, new = _combined(combiner, votes, target), _combined(combiner, unlabelled, target)
        steps: dict[str, Postprocessor | EachLabel] = {}
        decision = Decision()
        if balances:
            steps["calibration"] = calibration = Calibration.along_shares(*by_class(known, truth))
            known, new = calibration.predict(known), calibration.predict(new)
            decision = _balanced(known, truth)
        for kind in [kind for kind in combination.steps if kind not in steps]:
            fit = partial(EachLabel.fit, STEPS[kind]) if target.multilabel else STEPS[kind].fit_to
            step = steps[kind] = fit(known, truth, new)
            known, new = step.predict(known), step.predict(new)
        combiner, members = combiner.pruned(members)
        if target.multilabel:
            decision = LabelDecision.fit(known, truth.answers)
        return cls(name, members, combination.kind, combiner, steps, decision)

    @property
    def has_thresholds(self) -> bool:
        return isinstance(self.decision, LabelDecision)

    @property
    def reviews(self) -> bool:
        """Whether it can send a post to a person."""
        return self.decision.reviews or self.check is not None

    @property
    def transductive(self) -> bool:
        return any(STEPS[kind].transductive for kind in self.steps)

    @property
    def fitted_parts(self) -> int:
        return len(self.steps) + (not isinstance(self.combiner, Vote)) + self.has_thresholds

    def predict(self, probabilities: MemberProbabilities) -> Floats:
        """(rows, classes), from each family's (members, rows, classes) in the order of `members`."""
        votes = _checked(probabilities, self.members)
        combined = _combined(self.combiner, votes, self.decision.target(_size(votes)))
        for step in self.steps.values():
            combined = step.predict(combined)
        return combined

    def with_offsets(self, probabilities: Floats, posts: Sequence[str], probe_scores: ProbeScores) -> Floats:
        """Apply the discounts of a system of formats 5 to 7 to what `predict` returned."""
        if self.identity:
            probabilities = self.identity.apply(probabilities, probe_scores)
        if self.discount:
            probabilities = self.discount.apply(probabilities, posts)
        return probabilities

    def decide(self, probabilities: Floats) -> tuple[Ints, Flags | None]:
        """The answers for these probabilities, and review flags if the operating point asks for any."""
        return self.decision.apply(probabilities)

    def to_json(self) -> str:
        needs = {
            8: self.check,
            7: self.decision.review or self.identity or self.novelty,
            6: isinstance(self.decision, BalancedDecision),
            5: self.discount,
            3: self.has_thresholds,
        }
        state = {
            "format": max(filter(needs.get, needs), default=1),
            **vars(self),
            "combiner": self.combiner.model_dump(),
            "steps": {kind: step.model_dump() for kind, step in self.steps.items()},
            "decision": self.decision.model_dump(exclude=None if self.decision.review else {"review"}),
            **{name: part.model_dump() for name in PARTS if (part := getattr(self, name))},
        }
        return json.dumps({key: part for key, part in state.items() if part is not None}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        state = json.loads(text)
        if (found := state.pop("format", None)) not in FORMATS:
            raise UserError(
                f"This system has format {found}, which this release can't read. Export it again."
            )
        multilabel = "thresholds" in state["decision"]
        decision = (
            LabelDecision if multilabel else BalancedDecision if "factors" in state["decision"] else Decision
        )
        parts = {
            "combiner": COMBINERS[state["kind"]].model_validate(state["combiner"]),
            "steps": {
                kind: EachLabel.read(STEPS[kind], step) if multilabel else STEPS[kind].model_validate(step)
                for kind, step in state["steps"].items()
            },
            "decision": decision.model_validate(state["decision"]),
            **{name: kind.model_validate(state[name]) for name, kind in PARTS.items() if state.get(name)},
        }
        return cls(**state | parts)


def disagreement(probabilities: MemberProbabilities, decision: Decision | None = None) -> Floats:
    """For each row, the share of all members whose own label differs from the plurality's."""
    return (decision or Decision()).dissent(np.concatenate(list(probabilities.values())))


def _balanced(calibrated: Floats, truth: SoftTargets) -> BalancedDecision:
    """Answers are scored against the majority, whose odds are steeper than those of the shares.

    So the factors for shares are those that decide as the majority's own calibration would.
    """
    decision = BalancedDecision.fit(truth.answers, calibrated.shape[1])
    if truth.shares is None:
        return decision
    majority = Calibration.along_shares(calibrated, truth.answers, truth.weights)
    logs = majority.temperature * (np.array(majority.offsets, float) + np.log(decision.factors))
    logs = np.nan_to_num(logs - np.nanmin(logs))  # a class that never has a majority is not favoured
    return BalancedDecision(factors=np.exp(logs.clip(0, 30)).tolist())


def _size(votes: MemberProbabilities) -> int:
    return int(next(iter(votes.values())).shape[-1])


def _choices(votes: MemberProbabilities, target: Target) -> MemberProbabilities:
    return {family: target.as_choices(bag) for family, bag in votes.items()}


def _combined(combiner: Combiner, votes: MemberProbabilities, target: Target) -> Floats:
    return target.from_choices(combiner.predict(_choices(votes, target)))


def _checked(votes: MemberProbabilities, members: Members) -> MemberProbabilities:
    """The votes in the system's order of families, and in one precision wherever they came from."""
    for family, indexes in members.items():
        if len(votes[family]) != len(indexes):
            raise ValueError(f'"{family}" has {len(indexes)} members here, but got {len(votes[family])}.')
    return {family: np.asarray(votes[family], dtype=float) for family in members}
