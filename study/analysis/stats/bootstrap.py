"""Paired intervals, by resampling rows and members together (the Multi-Bootstrap of Sellam et al. 2022)."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import ndtri, stdtr, stdtrit

from study.analysis.results import Estimated
from study.analysis.stats.shortlist import Shortlist
from study.analysis.stats.totals import Totals
from study.core.metrics import Floats, Ints
from study.core.rates import LEVEL
from study.core.targets import target_of
from study.ensembles.combiner import MemberProbabilities

BLOCK = 2**20  # numbers in the largest array that a block of draws makes
TAIL = (1 + LEVEL) / 2
ROUNDING = 1e-12

Measure = Callable[[Totals], Floats]


@dataclass(frozen=True)
class Estimate:
    value: Floats
    draws: Floats  # (resamples)
    least_spread: tuple[float, float] = (0, 0)  # below and above the value, for what no draw can show
    seed_draws: Floats | float = 0  # the same draws of members, each scored on all of the rows
    members: float = math.inf  # of the smallest bag that was resampled
    groups: float = math.inf  # their effective number, if whole groups were resampled

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.draws - other.draws,
            seed_draws=self.seed_draws - other.seed_draws,
            members=min(self.members, other.members),
            groups=min(self.groups, other.groups),
        )

    @property
    def standard_error(self) -> float:
        return float(self.draws.std(ddof=1))

    def interval(self, lowest: float = 0.0) -> Any:
        """Return the confidence interval as [low, high]."""
        down, up = self._spread()
        spread = np.array([min(down, self.least_spread[0]), max(up, self.least_spread[1])])
        return np.clip(self.value + spread, lowest, 1).tolist()

    def as_score(self) -> Estimated:
        return {"value": float(self.value), "interval": self.interval()}

    def as_difference(self) -> Estimated:
        """Return a difference with its interval, which is wider where the members or groups are few."""
        interval = self.value + self._spread() * self._widening()[0]
        return {"value": float(self.value), "interval": np.clip(interval, -1, 1).tolist()}

    def p_value(self) -> float:
        """Test a difference against 0, two-sided. It is under 1 - LEVEL just if the interval excludes 0."""
        factor, freedom = self._widening()
        reach = factor * abs(self._spread()[int(self.value < 0)])
        if (is_rounding := abs(self.value) < ROUNDING) or not reach:
            return float(is_rounding)
        tail = stdtr(freedom, -abs(self.value) / reach * stdtrit(freedom, TAIL))
        return min(2 * max(float(tail), self._ties), 1)

    def _spread(self) -> Floats:
        # A resampled bag repeats members and so scores below the real one: only the draws' spread is used.
        down, up = np.quantile(self.draws, [1 - TAIL, TAIL]) - self.draws.mean()
        if self._ties >= 1 - TAIL:  # two systems differ on a row or two, which many draws lack
            down, up = min(down, -self.value), max(up, -self.value)
        return np.array([down, up])

    @property
    def _ties(self) -> float:
        return float(np.mean(abs(self.draws) < ROUNDING))

    def _widening(self) -> tuple[float, float]:
        """Return the factor that few members or groups widen an interval by, and its degrees of freedom.

        Resampling n units shows only (n - 1) / n of their variance, and that variance is itself uncertain.
        So each part gets Bessel's correction, and their sum Student's t, as in Welch's test.
        """
        seeds = float(np.var(self.seed_draws))
        shown = np.array([seeds, max(self.draws.var() - seeds, 0)])
        freedoms = np.array([self.members, max(self.groups, 2)]) - 1
        if not (doubt := ((parts := shown * (1 + 1 / freedoms)) ** 2 / freedoms).sum()):
            return 1, math.inf
        freedom = parts.sum() ** 2 / doubt
        return math.sqrt(parts.sum() / shown.sum()) * stdtrit(freedom, TAIL) / ndtri(TAIL), freedom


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
        # Kish's effective number, since a few large groups weigh as a few.
        self._groups = math.inf if groups is None else len(groups) ** 2 / (np.bincount(groups) ** 2).sum()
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
        estimates = self._joined(means(whole, np.ones((1, members))), draws, whole)
        return estimates if bag is None else _with_seeds(estimates, [means(whole, repeats)], [members])

    def vote(self, ballots: MemberProbabilities) -> Estimates:
        """Estimate the summed ballots' scores, resampling the rows and each family's members."""
        repeats = np.hstack([self._repeats(name, len(bag)) for name, bag in ballots.items()]).astype(float)
        listed = Shortlist.of(np.concatenate(list(ballots.values())), self.target)

        sums = np.asarray(sum(bag.sum(0) for bag in ballots.values()))
        whole = Totals.of(self.target, self.truth, self.target.likeliest(sums[None]))
        draws, seed_draws = [], []
        for at in self._blocks(max(listed.probabilities[0].size, self.classes)):
            votes = np.tensordot(repeats[at], listed.probabilities, 1)
            totals = partial(
                Totals.of, self.target, self.truth, listed.answers(listed.target.likeliest(votes))
            )
            draws.append(self._measured(totals(self._weights[at].astype(float))))
            seed_draws.append(self._measured(totals()))
        estimates = self._joined(self._measured(whole), draws, whole)
        return _with_seeds(estimates, seed_draws, map(len, ballots.values()))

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
            least = moves.min(initial=0), moves.max(initial=0)
            estimates[name] = Estimate(values[name][0], draws, least, groups=self._groups)
        return estimates

    def _blocks(self, width: int) -> Iterator[slice]:
        size = max(1, BLOCK // width)
        return (slice(start, start + size) for start in range(0, self.resamples, size))


def _with_seeds(estimates: Estimates, blocks: list[dict[str, Floats]], bags: Iterable[int]) -> Estimates:
    fewest = min((members for members in bags if members > 1), default=math.inf)
    return {
        name: replace(estimate, seed_draws=np.concatenate([each[name] for each in blocks]), members=fewest)
        for name, estimate in estimates.items()
    }


def random_stream(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{seed}/{name}".encode()))
