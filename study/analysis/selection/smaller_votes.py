"""Votes over fewer families, whose combiners are fitted again, for a smaller model. It sees only dev."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.choice import is_as_good
from study.analysis.selection.planned import PlannedSystem, bag_name
from study.analysis.stats.splits import Split
from study.ensembles.combiner import Members
from study.members.sizes import Size, model_bytes
from study.spec.model import Spec

BYTES_A_WEIGHT = 1.5e9  # that the whole of a vote's weight would pay for: 15 MB for each percent
MOST_FAMILIES, MOST_VOTES = 10, 3  # that are considered for a limit, and that are fitted for it


@dataclass(frozen=True)
class SmallerVotes:
    spec: Spec
    sizes: Mapping[str, Size]  # by family
    known: Mapping[str, Candidate]
    fit: Callable[[PlannedSystem], Candidate | None]

    def size(self, members: Members, among: Collection[str] | None = None) -> int:
        """Return the bytes of a model of these members, or of only those `among` some families."""
        return model_bytes(
            (self.sizes[family], len(bag))
            for name, bag in members.items()
            if among is None or name in among
            for family in self.spec.families_under(name)
        )

    def within(self, limit: int, vote: Candidate) -> list[Candidate]:
        """Fit votes over the largest sets of families that fit the limit, the most weight first."""
        members, weights = vote.plan.members, vote.weights or dict.fromkeys(vote.plan.members, 1)
        small = [name for name in members if self.size(members, [name]) <= limit]
        names = sorted(small, key=lambda name: -weights.get(name, 0))[:MOST_FAMILIES]
        fullest: list[set[str]] = []
        for count in range(len(names), 0, -1):
            for some in map(set, combinations(names, count)):
                if self.size(members, some) <= limit and not any(some < other for other in fullest):
                    fullest.append(some)
        fullest.sort(key=lambda some: -sum(weights.get(name, 0) for name in sorted(some)))
        return list(filter(None, (self._among(vote, some) for some in fullest[:MOST_VOTES])))

    def trimmed(self, whole: Candidate, dev: Split) -> Candidate:
        """Drop the families that have too little weight for their size, unless dev misses them.

        Weight decides, and the score only guards, since few rows can't show what one family adds to a score.
        """
        current = whole
        while True:
            as_good = (each for each in self._without_wasteful(current) if is_as_good(each, whole, dev))
            if not (smaller := next(as_good, None)):
                return current
            current = smaller

    def _without_wasteful(self, vote: Candidate) -> Iterator[Candidate]:
        """Yield the vote less one family, or less all on one trunk, starting with the largest waste."""
        members, weights = vote.system.members, vote.weights or {}

        def waste(some: set[str]) -> float:
            saved = self.size(members) - self.size(members, members.keys() - some)
            return saved - BYTES_A_WEIGHT * sum(weights[name] for name in sorted(some))

        encoders = {name: self.sizes[name].encoder or name for name in weights}
        groups = [{other for other in weights if encoders[other] == encoders[name]} for name in weights]
        for some in sorted([*({name} for name in weights), *groups], key=waste, reverse=True):
            rest = members.keys() - some
            if rest and waste(some) > 0 and (found := self._among(vote, rest)):
                yield found

    def _among(self, vote: Candidate, families: Collection[str]) -> Candidate | None:
        plan = vote.plan.among(families)
        if len(families) == 1 and not plan.combination.steps:  # there is nothing left to fit
            [(name, bag)] = (plan.with_collapsed or plan).members.items()
            return self.known[bag_name(name, len(bag))]
        return self.known.get(plan.name) or self.fit(plan)
