"""Paired intervals, by resampling rows and members together (the Multi-Bootstrap of Sellam et al. 2022)."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from study.analysis.results import Estimated
from study.analysis.stats.shortlist import Shortlist
from study.analysis.stats.totals import Totals
from study.core.metrics import Floats, Ints
from study.core.rates import LEVEL
from study.core.targets import target_of
from study.ensembles.combiner import MemberProbabilities

BLOCK = 2**20  # numbers in the largest array that a block of draws makes

Measure = Callable[[Totals], Floats]


@dataclass(frozen=True)
class Estimate:
    value: Floats
    draws: Floats  # (resamples)
    least_spread: tuple[float, float] = (0, 0)  # below and above the value, for what no draw can show

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    @property
    def standard_error(self) -> float:
        return float(self.draws.std(ddof=1))

    def interval(self, lowest: float = 0.0) -> Any:
        """Return the confidence interval as [low, high]."""
        # A resampled bag repeats members and so scores below the real one: only the draws' spread is used.
        down, up = np.quantile(self.draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]) - self.draws.mean()
        spread = np.array([min(down, self.least_spread[0]), max(up, self.least_spread[1])])
        return np.clip(self.value + spread, lowest, 1).tolist()

    def as_score(self) -> Estimated:
        return {"value": float(self.value), "interval": self.interval()}

    def as_difference(self) -> Estimated:
        return {"value": float(self.value), "interval": self.interval(lowest=-1)}


Estimates = dict[str, Estimate]  # by measure


class Bootstrap:
    """One split's bootstrap draws. All systems get the same rows and members in a draw, which pairs them."""

    def __init__(
        self, truth: Ints, classes: int, resamples: int, seed: int, groups: Ints | None = None
    ) -> None:
        self.truth, self.classes = truth, classes
        self.target = target = target_of(truth, classes)
        self.measures: Mapping[str, Measure] = {
            name: partial(Totals.f1, metric=name) for name in target.metrics
        }
        self.resamples, self.seed = resamples, seed
        units = np.arange(len(truth)) if groups is None else groups
        self._weights = self._repeats("/rows", int(units.max()) + 1)[:, units]  # (resamples, rows)

    def on(self, truth: Ints, groups: Ints | None = None) -> "Bootstrap":
        """Return a bootstrap of the same measures on other rows, or by whole groups."""
        return Bootstrap(truth, self.classes, self.resamples, self.seed, groups).measuring(self.measures)

    def measuring(self, measures: Mapping[str, Measure]) -> Self:
        other = copy(self)
        other.measures = measures
        return other

    def estimate(self, measure: Measure, predicted: Ints) -> Estimate:
        """Estimate another measure for one system's labels."""
        return self.measuring({"": measure}).fixed(predicted)[""]

    def fixed(self, predicted: Ints) -> Estimates:
        """Estimate the measures for one system's labels, resampling only the rows."""
        return self.single(predicted[None])

    def single(self, predicted: Ints, bag: str | None = None) -> Estimates:
        """Estimate the mean over members' labels, as (members, rows). Naming a `bag` resamples them too."""
        members, wanted = len(predicted), csr_array(self.target.indicators(self.truth))
        given = [csr_array(self.target.indicators(answers)) for answers in predicted]
        marks = hstack([*(each * wanted for each in given), *given, wanted], "csr", float).T  # (counts, rows)
        repeats = np.ones((self.resamples, members)) if bag is None else self._repeats(bag, members)

        def totals(weights: Floats | Ints) -> Totals:
            """Return the counts as (draws, members, classes)."""
            counts = (marks @ weights.T).T.reshape(len(weights), -1, self.classes)
            hits, called, actual = np.split(counts, [members, 2 * members], 1)
            others = weights.sum(1)[:, None, None] - actual
            return Totals(*np.broadcast_arrays(hits, actual, called, others))

        def means(found: Totals, repeats: Floats | Ints) -> dict[str, Floats]:
            scores = self._measured(found)
            return {name: np.einsum("dm,dm->d", repeats / members, scores[name]) for name in scores}

        whole = totals(np.ones((1, len(self.truth))))
        draws = (means(totals(self._weights[at]), repeats[at]) for at in self._blocks(max(marks.shape)))
        return self._joined(means(whole, np.ones((1, members))), draws, whole)

    def vote(self, ballots: MemberProbabilities) -> Estimates:
        """Estimate the summed ballots' scores, resampling the rows and each family's members."""
        repeats = np.hstack([self._repeats(name, len(bag)) for name, bag in ballots.items()]).astype(float)
        listed = Shortlist.of(np.concatenate(list(ballots.values())), self.target)

        def drawn(at: slice) -> dict[str, Floats]:
            answers = listed.answers(
                listed.target.likeliest(np.tensordot(repeats[at], listed.probabilities, 1))
            )
            return self._measured(
                Totals.of(self.target, self.truth, answers, self._weights[at].astype(float))
            )

        sums = np.asarray(sum(bag.sum(0) for bag in ballots.values()))
        whole = Totals.of(self.target, self.truth, self.target.likeliest(sums[None]))
        blocks = self._blocks(max(listed.probabilities[0].size, self.classes))
        return self._joined(self._measured(whole), map(drawn, blocks), whole)

    def gain(self, name: str, bag: Floats) -> Estimates:
        """Estimate how far a bag's soft vote scores above its mean single member."""
        together, alone = self.vote({name: bag / len(bag)}), self.single(self.target.likeliest(bag), name)
        return {measure: together[measure] - alone[measure] for measure in together}

    def _repeats(self, name: str, units: int) -> Ints:
        """Return how often each unit is drawn, as (resamples, units). The name seeds the draws."""
        rng = random_stream(self.seed, name)
        repeats = np.empty((self.resamples, units), np.uint8)
        for at in self._blocks(units):
            drawn = rng.integers(units, size=repeats[at].shape)
            drawn += np.arange(len(drawn))[:, None] * units
            repeats[at] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        return repeats

    def _measured(self, totals: Totals) -> dict[str, Floats]:
        return {name: measure(totals) for name, measure in self.measures.items()}

    def _joined(
        self, values: dict[str, Floats], blocks: Iterable[dict[str, Floats]], whole: Totals
    ) -> Estimates:
        mean = Totals(*(counts.reshape(-1, self.classes).mean(0) for counts in whole))  # over any members
        parts, extremes, estimates = list(blocks), mean.extremes(self.target.multilabel), {}
        for name, measure in self.measures.items():
            moves, draws = measure(extremes) - measure(mean), np.concatenate([part[name] for part in parts])
            estimates[name] = Estimate(values[name][0], draws, (moves.min(initial=0), moves.max(initial=0)))
        return estimates

    def _blocks(self, width: int) -> Iterator[slice]:
        size = max(1, BLOCK // width)
        return (slice(start, start + size) for start in range(0, self.resamples, size))


def random_stream(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{seed}/{name}".encode()))
