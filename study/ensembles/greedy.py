"""Forward selection of members, with replacement (Caruana et al. 2004)."""

from itertools import compress
from typing import Self

import numpy as np

from study.core.metrics import Floats, Ints, Metric, confusion, f1
from study.ensembles.combiner import Combiner, MemberProbabilities, Members

ROUNDS = 25


class Greedy(Combiner):
    title = "greedy selection"

    picks: dict[str, list[int]]  # by family, how often each member was picked

    @classmethod
    def fit(
        cls, bags: MemberProbabilities, targets: Ints, metric: Metric, weights: Floats | None = None
    ) -> Self:
        pool = np.concatenate(list(bags.values()))
        total = np.zeros(pool.shape[1:])
        order, reached = [], []
        for _ in range(ROUNDS):
            scores = f1(confusion(targets, (total + pool).argmax(-1), pool.shape[-1], weights), metric)
            order.append(scores.argmax())
            reached.append(scores.max())
            total += pool[order[-1]]
        picks = iter(np.bincount(order[: np.argmax(reached) + 1], minlength=len(pool)).tolist())
        return cls(picks={family: [next(picks) for _ in bag] for family, bag in bags.items()})

    def predict(self, bags: MemberProbabilities) -> Floats:
        total = sum(np.tensordot(picks, bags[family], 1) for family, picks in self.picks.items())
        return np.asarray(total / sum(map(sum, self.picks.values())))

    def pruned(self, members: Members) -> tuple[Self, Members]:
        used = {family: picks for family, picks in self.picks.items() if any(picks)}
        return (
            type(self)(picks={family: list(filter(None, picks)) for family, picks in used.items()}),
            {family: list(compress(members[family], picks)) for family, picks in used.items()},
        )
