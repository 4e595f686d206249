"""A fitted system: all that turns its members' probabilities into an answer."""

import json
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from study.core.errors import UserError
from study.core.metrics import Floats, Ints, Metric
from study.ensembles import COMBINERS, STEPS
from study.ensembles.combiner import Combiner, Members, Step, Vote, Votes
from study.ensembles.decision import Decision, Flags
from study.ensembles.settings import Combination

FORMAT = 1


@dataclass(frozen=True)
class System:
    name: str
    members: Members  # by family or aggregation, in the order in which `predict` takes them
    kind: str
    combiner: Combiner
    steps: dict[str, Step] = field(default_factory=dict)
    decision: Decision = field(default_factory=Decision)
    refit: bool = False  # whether its members are those trained on train and dev

    @classmethod
    def fit(
        cls,
        name: str,
        members: Members,
        combination: Combination,
        votes: Votes,
        targets: Ints,
        metric: Metric,
        unlabelled: Votes,
    ) -> Self:
        """Fit the combiner, then each step on what comes before it. Only prior shift reads `unlabelled`."""
        votes, unlabelled = _checked(votes, members), _checked(unlabelled, members)
        combiner = COMBINERS[combination.kind].fit(votes, targets, metric)
        known, new = combiner.predict(votes), combiner.predict(unlabelled)
        steps = {}
        for kind in combination.steps:
            step = steps[kind] = STEPS[kind].fit(known, targets, new)
            known, new = step.predict(known), step.predict(new)
        combiner, members = combiner.pruned(members)
        return cls(name, members, combination.kind, combiner, steps)

    @property
    def transductive(self) -> bool:
        return any(step.transductive for step in self.steps.values())

    @property
    def fitted_parts(self) -> int:
        return len(self.steps) + (not isinstance(self.combiner, Vote))

    def predict(self, probabilities: Votes) -> Floats:
        """(rows, classes), from each family's (members, rows, classes) in the order of `members`."""
        combined = self.combiner.predict(_checked(probabilities, self.members))
        for step in self.steps.values():
            combined = step.predict(combined)
        return combined

    def decide(self, probabilities: Floats) -> tuple[Ints, Flags | None]:
        """Class numbers for what `predict` returned, and review flags if the operating point has a share."""
        return self.decision.apply(probabilities)

    def to_json(self) -> str:
        state = {
            "format": FORMAT,
            **vars(self),
            "combiner": self.combiner.model_dump(),
            "steps": {kind: step.model_dump() for kind, step in self.steps.items()},
            "decision": self.decision.model_dump(),
        }
        return json.dumps(state, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        state = json.loads(text)
        if (found := state.pop("format", None)) != FORMAT:
            raise UserError(
                f"This system has format {found}, but only {FORMAT} can be read. Export it again."
            )
        parts = {
            "combiner": COMBINERS[state["kind"]].model_validate(state["combiner"]),
            "steps": {kind: STEPS[kind].model_validate(step) for kind, step in state["steps"].items()},
            "decision": Decision.model_validate(state["decision"]),
        }
        return cls(**state | parts)


def disagreement(probabilities: Votes) -> Floats:
    """For each row, the share of all members whose own label differs from the plurality's."""
    labels = np.concatenate([bag.argmax(-1) for bag in probabilities.values()])
    classes = next(iter(probabilities.values())).shape[-1]
    plurality = np.max([(labels == label).sum(0) for label in range(classes)], axis=0)
    return np.asarray(1 - plurality / len(labels))


def _checked(votes: Votes, members: Members) -> Votes:
    """The votes in the system's order of families, and in one precision wherever they came from."""
    for family, indexes in members.items():
        if len(votes[family]) != len(indexes):
            raise ValueError(f'"{family}" has {len(indexes)} members here, but got {len(votes[family])}.')
    return {family: np.asarray(votes[family], dtype=float) for family in members}
