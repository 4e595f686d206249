"""Plans and votes on the bank's stored answers, by the product's own planner, combiners and decision."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold

from benchmarks.bank.candidates import CANDIDATES
from benchmarks.bank.entries import Entry, Key
from benchmarks.bank.tables import FOLDS, bank_table
from study.budget.planner import next_step
from study.budget.schedule import Schedule, Step
from study.core.metrics import Floats, Ints, Metric
from study.core.soft_targets import SoftTargets
from study.data.task import FOLD
from study.ensembles.combiner import MemberProbabilities
from study.ensembles.decision import DecisionRule
from study.ensembles.settings import Combination
from study.ensembles.system import System
from study.recipe.default import ENOUGH_DEV
from study.spec.analysis import Analysis

# A speed of 1 is an AMD Zen 3's core. A whole step gains less from bfloat16 than the product that is timed.
GFLOPS = {"float32": 95, "bfloat16": 145}
OVERHEAD = 70  # seconds of that core for starting, the report and the export
TWO_THREADS = 1.8  # times as fast as one


class Vote(NamedTuple):
    combiner: str = "weighted"
    decision: DecisionRule = "likeliest"
    floor: float = 0  # tf-idf's least share of a weighted vote


class MissingEntryError(Exception):
    """The bank lacks a model that the question needs."""


@cache
def entry(key: Key) -> Entry:
    if not key.file.exists():
        raise MissingEntryError(key)
    return Entry.load(key.file)


def has_one_fold(table: str) -> bool:
    """Return whether the recipe would give the table a dev of one fold."""
    return len(bank_table(table).splits["train"]) / FOLDS >= ENOUGH_DEV


def served(table: str, candidate: str) -> Entry:
    """Return the entry of the model that the recipe would serve."""
    is_fold = CANDIDATES[candidate].is_fine_tune and has_one_fold(table)
    return entry(Key(table, candidate, fold=0 if is_fold else None))


def answers(table: str, candidates: Sequence[str], vote: Vote) -> Ints:
    """Fit the vote on dev, and return its labels for the held-out rows."""
    test = {name: served(table, name).probabilities["test"][None] for name in candidates}
    if vote == Vote("family"):  # which has nothing to fit
        return np.asarray(np.mean(list(test.values()), (0, 1)).argmax(1))
    return _voted(*_dev(table, candidates), vote, test)


def dev_score(table: str, candidates: Sequence[str], vote: Vote) -> float:
    """Score the vote by cross-validation within dev, as a report does, in points of macro F1."""
    dev, targets = _dev(table, candidates)
    labels = np.empty_like(targets.answers)
    for known, held in KFold(Analysis().folds, shuffle=True, random_state=0).split(labels):
        fitted, answered = ({name: bag[:, rows] for name, bag in dev.items()} for rows in (known, held))
        labels[held] = _voted(fitted, targets.take(known), vote, answered)
    return 100 * bank_table(table).target.score_answers(targets.answers, labels, "macro_f1")


def _dev(table: str, candidates: Sequence[str]) -> tuple[MemberProbabilities, SoftTargets]:
    """Return the answers to dev, and its targets.

    Fine-tunes have answered only the first fold, so with them dev is that fold, however small the table.
    """
    data = bank_table(table)
    is_partial = has_one_fold(table) or any(CANDIDATES[name].is_fine_tune for name in candidates)
    rows = np.flatnonzero(data.splits["dev"][FOLD].eq(0) | (not is_partial))
    dev = {name: _out_of_fold(table, name, rows)[None] for name in candidates}
    return dev, data.soft_targets("dev").take(rows)


def _voted(dev: MemberProbabilities, targets: SoftTargets, vote: Vote, new: MemberProbabilities) -> Ints:
    members = {name: [0] for name in dev}
    combination = Combination(kind=vote.combiner, floor={"tfidf": vote.floor} if vote.floor else {})
    system = System.fit("", members, combination, dev, targets, "macro_f1", dev, vote.decision)
    return system.decision.usual(system.predict(new))


def _out_of_fold(table: str, candidate: str, rows: Ints) -> Floats:
    if CANDIDATES[candidate].is_fine_tune:
        return entry(Key(table, candidate, fold=0)).probabilities["fold"]
    return entry(Key(table, candidate)).probabilities["dev"][rows]


def score(table: str, labels: Ints, metric: Metric = "macro_f1") -> float:
    """Score labels for the held-out rows, in points."""
    data = bank_table(table)
    return 100 * float(data.target.f1(data.target.counts(data.targets("test"), labels), metric))


def plan(table: str, order: Sequence[str], seconds: float, speed: float) -> list[str]:
    """Return the candidates that the planner fits on two cores of this speed. It tries no cheaper form."""
    plans = []
    for workers, pace in ((2, speed), (1, speed * TWO_THREADS)):
        schedule, left = (
            Schedule(workers),
            seconds - OVERHEAD / speed**0.5,
        )  # which gains less from a fast core
        for name in order:
            step = Step("add", name, CANDIDATES[name].family, jobs=tuple(_jobs(table, name) / pace))
            if next_step([step], schedule, [], left):
                schedule = schedule.then(step)
        plans.append([step.name for step in schedule.steps])
    return max(plans, key=lambda names: [name in names for name in order])


def _jobs(table: str, candidate: str) -> Floats:
    """Return the seconds of each of a candidate's jobs at a speed of 1."""
    record = served(table, candidate).record
    fit, test, dev = (record["seconds"].get(stage, 0) for stage in ("fit", "test", "dev"))
    jobs = [(fit + test + dev) / 2] * 2
    if CANDIDATES[candidate].is_fine_tune:
        jobs = [fit + test + dev] if has_one_fold(table) else [fit + test, fit / 2, fit / 2]
    return np.asarray(np.multiply(jobs, record["gflops"] / GFLOPS[record["precision"]]))
