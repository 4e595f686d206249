"""A user's rules, which overrule the vote on the posts that they match."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from study.core.metrics import Flags, Floats
from study.ensembles.decision import Decision
from study.text.rules import Matcher, Rule


class Ruled(NamedTuple):
    """Some posts' probabilities after the rules, and what the rules did."""

    probabilities: Floats
    review: Flags
    names: NDArray[np.object_]  # of the rule that fired, or ""

    @classmethod
    def unchanged(cls, probabilities: Floats) -> Self:
        return cls(probabilities, np.zeros(len(probabilities), bool), np.full(len(probabilities), "", object))


class Rules(BaseModel):
    """A rule's label gets a probability of 1, so that every threshold and every client's score follows it."""

    rules: tuple[Rule, ...]
    labels: tuple[str, ...]
    harmless: str | None = None

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.rules)

    @property
    def reviews(self) -> bool:
        """Whether they can send a post to a person."""
        return self.harmless is not None or any(rule.label is None for rule in self.rules)

    def match(self, posts: Sequence[str]) -> list[list[Rule]]:
        return list(map(self._matcher.matches, posts))

    def apply(self, probabilities: Floats, matches: Sequence[list[Rule]], decision: Decision) -> Ruled:
        """Give each post the label of the first rule that it matches, or in a multilabel task, of each one.

        A term that takes the place of another harmful class also sends the post to review. Otherwise an
        author could add a mild term to a threat.
        """
        is_multilabel = decision.target(len(self.labels)).multilabel
        ruled, answers = Ruled.unchanged(probabilities.copy()), decision.usual(probabilities)
        for row, fired in enumerate(matches):
            if not fired:
                continue
            fired = [rule for rule in fired if rule.post] if fired[0].post and not is_multilabel else fired
            labelling = [rule for rule in fired if rule.label is not None]
            first = [*labelling, *fired][0]
            ruled.names[row], ruled.review[row] = first.name, len(labelling) < len(fired)
            if is_multilabel:
                ruled.probabilities[row, [self.labels.index(str(rule.label)) for rule in labelling]] = 1
            elif labelling:
                ruled.probabilities[row] = [label == first.label for label in self.labels]
                others = {self.labels[answers[row]], *(rule.label for rule in labelling)}
                if first.term and self.harmless is not None and others - {first.label, self.harmless}:
                    ruled.review[row] = True
        return ruled
