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
from study.ensembles.decision import BalancedDecision, Decision, DecisionRule, LabelDecision
from study.ensembles.each_label import EachLabel
from study.ensembles.logit_offsets import IdentityOffset, LengthOffset
from study.ensembles.novelty import Novelty, ProbeScores
from study.ensembles.passage_check import PassageCheck
from study.ensembles.rules import Ruled, Rules
from study.ensembles.settings import Combination

FORMATS = (1, 3, 5, 6, 7, 8, 9, 10)  # that can be read. The last is written
PARTS: dict[str, type[BaseModel]] = {
    "discount": LengthOffset,
    "identity": IdentityOffset,
    "novelty": Novelty,
    "check": PassageCheck,
    "rules": Rules,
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
    rules: Rules | None = None
    discount: LengthOffset | None = None  # only a system that was exported in formats 5 to 7 has either
    identity: IdentityOffset | None = None

    @classmethod
    def fit(
        cls,
        name: str,
        members: Members,
        combination: Combination,
        bags: MemberProbabilities,
        targets: SoftTargets,
        metric: Metric,
        unlabelled: MemberProbabilities,
        rule: DecisionRule = "likeliest",
    ) -> Self:
        """Fit the combiner, then each step on what comes before it. Only prior shift reads `unlabelled`.

        The steps are fitted to any shares of annotators' votes, and the rest to their majority.
        """
        bags, unlabelled = _checked(bags, members), _checked(unlabelled, members)
        target, targets = target_of(targets.answers, _size(bags)), targets.scaled()
        balances = rule != "likeliest" and not target.multilabel
        # One combiner serves all labels, since a rare one has too few rows to weigh members by. It need not
        # favour the rare answer, as the thresholds do that.
        aim = "weighted_f1" if target.multilabel else "macro_f1" if balances else metric
        choices = targets.as_choices()
        combiner = COMBINERS[combination.kind].fit(
            _choices(bags, target), choices.answers, aim, choices.weights
        )
        if combination.floor:
            combiner = combiner.with_floor(combination.floor, _choices(bags, target))
        known, new = _combined(combiner, bags, target), _combined(combiner, unlabelled, target)
        steps: dict[str, Postprocessor | EachLabel] = {}
        decision = Decision()
        if balances:
            steps["calibration"] = calibration = Calibration.along_shares(*by_class(known, targets))
            known, new = calibration.predict(known), calibration.predict(new)
            decision = _balanced(known, targets, rule)
        for kind in [kind for kind in combination.steps if kind not in steps]:
            fit = partial(EachLabel.fit, STEPS[kind]) if target.multilabel else STEPS[kind].fit_to
            step = steps[kind] = fit(known, targets, new)
            known, new = step.predict(known), step.predict(new)
        combiner, members = combiner.pruned(members)
        if target.multilabel:
            decision = LabelDecision.fit(known, targets.answers)
        return cls(name, members, combination.kind, combiner, steps, decision)

    @property
    def has_thresholds(self) -> bool:
        return isinstance(self.decision, LabelDecision)

    @property
    def reviews(self) -> bool:
        """Whether it can send a post to a person."""
        return self.decision.reviews or self.check is not None or bool(self.rules and self.rules.reviews)

    @property
    def transductive(self) -> bool:
        return any(STEPS[kind].transductive for kind in self.steps)

    @property
    def fitted_parts(self) -> int:
        return len(self.steps) + (not isinstance(self.combiner, Vote)) + self.has_thresholds

    def predict(self, probabilities: MemberProbabilities) -> Floats:
        """Return (rows, classes) from each family's (members, rows, classes), in the order of `members`."""
        bags = _checked(probabilities, self.members)
        combined = _combined(self.combiner, bags, self.decision.target(_size(bags)))
        for step in self.steps.values():
            combined = step.predict(combined)
        return combined

    def with_offsets(self, probabilities: Floats, posts: Sequence[str], probe_scores: ProbeScores) -> Floats:
        """Apply the logit offsets of a system of formats 5 to 7 to what `predict` returned."""
        if self.identity:
            probabilities = self.identity.apply(probabilities, probe_scores)
        if self.discount:
            probabilities = self.discount.apply(probabilities, posts)
        return probabilities

    def with_rules(self, probabilities: Floats, posts: Sequence[str]) -> Ruled:
        if not self.rules:
            return Ruled.unchanged(probabilities)
        return self.rules.apply(probabilities, self.rules.match(posts), self.decision)

    def decide(self, probabilities: Floats) -> tuple[Ints, Flags | None]:
        """Return the answers, and review flags if the operating point asks for any."""
        return self.decision.apply(probabilities)

    def to_json(self) -> str:
        state = {
            "format": FORMATS[-1],
            **vars(self),
            "combiner": self.combiner.model_dump(),
            "steps": {kind: step.model_dump() for kind, step in self.steps.items()},
            "decision": self.decision.model_dump(),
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
    """Return for each row the share of all members whose own label differs from the plurality's."""
    return (decision or Decision()).dissent(np.concatenate(list(probabilities.values())))


def _balanced(calibrated: Floats, targets: SoftTargets, rule: DecisionRule) -> BalancedDecision:
    """Fit the balanced decision for probabilities that may be calibrated to shares of annotators' votes.

    Answers are scored against the majority, whose odds are steeper, so the factors allow for that.
    """
    decision = BalancedDecision.fit(targets.answers, calibrated.shape[1], rule)
    if targets.shares is None:
        return decision
    majority = Calibration.along_shares(calibrated, targets.answers, targets.weights)
    logs = majority.temperature * (np.array(majority.offsets, float) + np.log(decision.factors))
    logs = np.nan_to_num(logs - np.nanmin(logs))  # a class that never has a majority is not favoured
    return BalancedDecision(factors=np.exp(logs.clip(0, 30)).tolist())


def _size(bags: MemberProbabilities) -> int:
    return int(next(iter(bags.values())).shape[-1])


def _choices(bags: MemberProbabilities, target: Target) -> MemberProbabilities:
    return {family: target.as_choices(bag) for family, bag in bags.items()}


def _combined(combiner: Combiner, bags: MemberProbabilities, target: Target) -> Floats:
    return target.from_choices(combiner.predict(_choices(bags, target)))


def _checked(bags: MemberProbabilities, members: Members) -> MemberProbabilities:
    """Return the bags in the system's order of families, and in one precision whatever their source."""
    for family, indexes in members.items():
        if len(bags[family]) != len(indexes):
            raise ValueError(f'"{family}" has {len(indexes)} members here, but got {len(bags[family])}.')
    return {family: np.asarray(bags[family], dtype=float) for family in members}
