"""The finished members' probabilities, stacked as combiners take them."""

from collections.abc import Sequence

import numpy as np

from study.analysis.evidence import MemberResult
from study.core.hashing import digest
from study.core.metrics import Floats
from study.ensembles.combiner import MemberProbabilities, Members
from study.ensembles.novelty import ProbeScores
from study.ensembles.system import System


class Pool:
    def __init__(self, bags: dict[str, list[MemberResult]]) -> None:
        self._bags = {name: {member.index: member for member in bag} for name, bag in bags.items() if bag}

    def members(self, names: Sequence[str]) -> Members:
        """Return the finished members of these families or aggregations, omitting any that has none."""
        return {name: list(self._bags[name]) for name in names if name in self._bags}

    def lacks(self, members: Members) -> int:
        """Count the given members that have not finished."""
        return sum(index not in self._bags.get(name, {}) for name in members for index in members[name])

    def run_ids(self, members: Members) -> dict[tuple[str, int], str]:
        """Return run ids by family and model number. A member with folds has several models."""
        return {
            (name, place): run_id
            for name in members
            for member in map(self._bags[name].__getitem__, members[name])
            for place, run_id in enumerate(member.runs, member.index * len(member.runs))
        }

    def key(self, system: System) -> str:
        """Return a hash of the system, which changes when any of its members is retrained."""
        return digest(system.name, list(self.run_ids(system.members).values()))

    def has(self, members: Members, split: str) -> bool:
        return all(
            split in self._bags[name][index].probabilities for name in members for index in members[name]
        )

    def member_probabilities(self, members: Members, split: str) -> MemberProbabilities:
        return {name: stack([self._bags[name][index] for index in members[name]], split) for name in members}

    def probe_scores(self, members: Members, split: str) -> ProbeScores:
        """Return the mean probe scores of each family whose members all have them."""
        bags = {name: [self._bags[name][index].probe_scores for index in members[name]] for name in members}
        return {
            name: np.mean([each[split] for each in bag], 0)
            for name, bag in bags.items()
            if all(split in each for each in bag)
        }


def stack(bag: Sequence[MemberResult], split: str) -> Floats:
    """Stack the members' probabilities as (members, rows, classes)."""
    return np.array([member.probabilities[split] for member in bag], dtype=float)


def count(members: Members) -> int:
    return sum(map(len, members.values()))
