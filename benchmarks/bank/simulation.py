"""Plans and votes on the bank's stored answers, by the product's own planner, combiners and decision."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold

from benchmarks.bank.candidates import CANDIDATES, recipe_candidates
from benchmarks.bank.entries import Entry, Key
from benchmarks.bank.tables import TABLES, bank_table, has_one_fold
from study.budget.planner import next_step
from study.budget.schedule import Schedule, Step
from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.data.task import FOLD, TaskData
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.decision import DecisionRule
from study.ensembles.settings import Combination
from study.ensembles.system import System
from study.recipe.default import LINEAR_FLOOR
from study.spec.analysis import Analysis

# A speed of 1 is an AMD Zen 3's core. A whole step gains less from bfloat16 than the product that is timed.
GFLOPS = {"float32": 95, "bfloat16": 145}
OVERHEAD = 70  # seconds of that core for starting, the report and the export
TWO_THREADS = 1.8  # times as fast as one


class Vote(NamedTuple):
    combiner: str = "weighted"
    decision: DecisionRule = "likeliest"
    floor: float = 0  # tf-idf's least share of a weighted vote

    def labels(self, dev: Mapping[str, Floats], targets: SoftTargets, new: Mapping[str, Floats]) -> Ints:
        """Fit the vote to the candidates' probabilities for dev, and return its labels for new rows."""
        members, bags = {name: [0] for name in dev}, _as_bags(dev)
        combination = Combination(kind=self.combiner, floor={"tfidf": self.floor} if self.floor else {})
        system = System.fit("", members, combination, bags, targets, "macro_f1", bags, self.decision)
        return system.decision.usual(system.predict(_as_bags(new)))


RECIPE = Vote(decision="balanced", floor=LINEAR_FLOOR)


class MissingEntryError(Exception):
    """The bank lacks a model that the question needs."""


@cache
def entry(key: Key) -> Entry:
    if not key.file.exists():
        raise MissingEntryError(key)
    return Entry.load(key.file)


@dataclass(frozen=True)
class Run:
    """A simulated run on one table. The fine-tunes of a seed have answered the fold of that number."""

    table: str
    seed: int = 0
    folds: tuple[int, ...] = (0,)  # that make up dev

    @property
    def data(self) -> TaskData:
        return bank_table(self.table)

    @property
    def recipe(self) -> list[str]:
        """The candidates that are the recipe's families here, less any that is not tried on so many rows."""
        table = TABLES[self.table]
        return [name for name in recipe_candidates(table).values() if CANDIDATES[name].suits(table)]

    def whole(self, candidate: str) -> Entry:
        return entry(Key(self.table, candidate, self.seed if CANDIDATES[candidate].is_fine_tune else 0))

    def out_of_fold(self, candidate: str) -> Entry:
        return entry(Key(self.table, candidate, self.seed, self.seed))

    def served(self, candidate: str) -> Entry:
        is_fold = CANDIDATES[candidate].is_fine_tune and has_one_fold(self.table)
        return self.out_of_fold(candidate) if is_fold else self.whole(candidate)

    def held_out(self, candidates: Iterable[str]) -> dict[str, Floats]:
        """Return the served models' probabilities for the held-out rows."""
        return {name: self.served(name).probabilities["test"] for name in candidates}

    def answers(self, held_out: Mapping[str, Floats], vote: Vote) -> Ints:
        """Fit the vote of these candidates on dev, and return its labels for the held-out rows."""
        return vote.labels(*self._dev(list(held_out)), held_out)

    def score(self, labels: Ints, metric: Metric = "macro_f1") -> float:
        """Score labels for the held-out rows, in points."""
        return 100 * self.data.target.score_answers(self.data.targets("test"), labels, metric)

    def dev_score(self, candidates: Sequence[str], vote: Vote) -> float:
        """Score the vote by cross-validation within dev, as a report does, in points of macro F1."""
        dev, targets = self._dev(candidates)
        labels = np.empty_like(targets.answers)
        for known, held in KFold(Analysis().folds, shuffle=True, random_state=0).split(labels):
            fitted, answered = ({name: each[rows] for name, each in dev.items()} for rows in (known, held))
            labels[held] = vote.labels(fitted, targets.take(known), answered)
        return 100 * self.data.target.score_answers(targets.answers, labels, "macro_f1")

    def plan(self, order: Sequence[str], seconds: float, speed: float) -> list[str]:
        """Return the candidates that the planner fits on two cores of this speed, in no cheaper form."""
        plans, left = [], seconds - OVERHEAD / speed**0.5  # which gains less from a fast core
        for workers, pace in ((2, speed), (1, speed * TWO_THREADS)):
            schedule = Schedule(workers)
            for name in order:
                step = Step("add", name, CANDIDATES[name].family, jobs=tuple(self.jobs(name) / pace))
                if next_step([step], schedule, [], left):
                    schedule = schedule.then(step)
            plans.append([step.name for step in schedule.steps])
        return max(plans, key=lambda names: [name in names for name in order])

    def jobs(self, candidate: str) -> Floats:
        """Return the seconds of each of a candidate's jobs at a speed of 1."""
        record = self.served(candidate).record
        fit, test, dev = (record["seconds"].get(stage, 0) for stage in ("fit", "test", "dev"))
        jobs = [(fit + test + dev) / 2] * 2
        if CANDIDATES[candidate].is_fine_tune:
            jobs = [fit + test + dev] if has_one_fold(self.table) else [fit + test, fit / 2, fit / 2]
        return np.asarray(np.multiply(jobs, record["gflops"] / GFLOPS[record["precision"]]))

    def _dev(self, candidates: Sequence[str]) -> tuple[dict[str, Floats], SoftTargets]:
        """Return the answers and targets of dev, fold by fold."""
        rows = np.concatenate([np.flatnonzero(self.data.splits["dev"][FOLD].eq(each)) for each in self.folds])
        answerers = [Run(self.table, seed=fold) for fold in self.folds]
        dev = {
            name: np.concatenate([run.out_of_fold(name).probabilities["fold"] for run in answerers])
            if CANDIDATES[name].is_fine_tune
            else self.whole(name).probabilities["dev"][rows]
            for name in candidates
        }
        return dev, self.data.soft_targets("dev").take(rows)


def _as_bags(probabilities: Mapping[str, Floats]) -> MemberProbabilities:
    return {name: each[None] for name, each in probabilities.items()}
