"""Scores of families, plans and votes on the bank, as data frames with a row for each table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, product
from typing import TypeVar

import pandas as pd

from benchmarks.bank.candidates import CANDIDATES
from benchmarks.bank.simulation import RECIPE, MissingEntryError, Run, Vote
from benchmarks.bank.tables import FOLDS, TABLES, has_one_fold
from study.core.metrics import Ints, Metric

T = TypeVar("T")
SEEDS = (0, 1)
METRICS: tuple[Metric, ...] = ("macro_f1", "weighted_f1")


def by_table(find: Callable[[Run], Mapping[T, float]], tables: Iterable[str] = TABLES) -> pd.DataFrame:
    """Return some options' scores as (tables, options), averaged over both seeds where the bank has them."""
    rows = {}
    for table, seeds in product(tables, (SEEDS, SEEDS[:1])):
        if table not in rows:
            runs = (Run(table, seed, (seed,) if has_one_fold(table) else seeds) for seed in seeds)
            with suppress(MissingEntryError):
                rows[table] = pd.DataFrame(map(find, runs)).mean()
    return pd.DataFrame(rows).T


def left_out(scores: pd.DataFrame) -> pd.Series:
    """Score each table with the option that is best on the others."""
    return pd.Series({table: row[scores.drop(table).mean().idxmax()] for table, row in scores.iterrows()})


def vote_score(run: Run, candidates: Iterable[str], vote: Vote = RECIPE) -> float:
    return run.score(_labels(run, frozenset(candidates), vote))


@cache
def _labels(run: Run, candidates: frozenset[str], vote: Vote) -> Ints:
    return run.answers(run.held_out(name for name in CANDIDATES if name in candidates), vote)


def compared(sets: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Score the recipe's vote of each of these sets of candidates."""
    return by_table(lambda run: {name: vote_score(run, each) for name, each in sets.items()})


def voted(votes: Mapping[T, Vote]) -> dict[Metric, pd.DataFrame]:
    """Score these votes of all the recipe's families, under each metric."""

    def scores(metric: Metric, run: Run) -> dict[T, float]:
        labels = {name: _labels(run, frozenset(run.recipe), vote) for name, vote in votes.items()}
        return {name: run.score(each, metric) for name, each in labels.items()}

    return {metric: by_table(partial(scores, metric)) for metric in METRICS}


def cost(candidate: str) -> float:
    """Return a candidate's median seconds for a thousand rows, at a speed of 1."""
    found = by_table(lambda run: {candidate: run.jobs(candidate).sum() / TABLES[run.table].rows})
    return 1000 * float(found.stack().median())


def added(candidate: str, run: Run) -> dict[str, float]:
    """Return what a candidate adds to tf-idf and the first frozen encoder, and to the rest of the recipe."""
    cheap = ["tfidf", next(name for name in run.recipe if name.startswith("frozen"))]
    return {
        name: vote_score(run, {*others, candidate}) - vote_score(run, {*others} - {candidate})
        for name, others in {"With the cheap two": cheap, "With the rest of the recipe": run.recipe}.items()
    }


def in_its_place(candidate: str, usual: str, run: Run) -> dict[str, float]:
    """Return what an alternative gains over the recipe's candidate, alone and in the vote."""
    before, after = (run.score(each.argmax(1)) for each in run.held_out([usual, candidate]).values())
    in_vote = vote_score(run, {*run.recipe, candidate} - {usual}) - vote_score(run, run.recipe)
    return {"Alone": after - before, "In the vote": in_vote}


def second_member(candidate: str, run: Run) -> dict[str, float]:
    """Return what a bag of both seeds gains over one member of a fine-tune, alone and in the vote."""
    held_out = run.held_out(dict.fromkeys([*run.recipe, candidate]))
    first, second = held_out[candidate], Run(run.table, 1 - run.seed).served(candidate).probabilities["test"]
    alone, both = (run.score(each.argmax(1)) for each in (first, first + second))
    bagged = run.score(run.answers(held_out | {candidate: (first + second) / 2}, RECIPE))
    return {"Alone": both - alone, "In the vote": bagged - vote_score(run, held_out)}


def on_three_folds(candidate: str, run: Run) -> dict[str, float]:
    """Return what a fine-tune gains or loses by leaving out a fold, alone and in the recipe's vote."""
    held_out = run.held_out(dict.fromkeys([*run.recipe, candidate]))
    whole, part = (each(candidate).probabilities["test"] for each in (run.whole, run.out_of_fold))
    alone = run.score(part.argmax(1)) - run.score(whole.argmax(1))
    before, after = (run.score(run.answers(held_out | {candidate: each}, RECIPE)) for each in (whole, part))
    return {"Alone": alone, "In the vote": after - before}


def on_one_fold(run: Run) -> dict[str, float]:
    """Return what the vote gains by a dev of one fold, for the families that have answered all of them."""
    cheap, folds = [name for name in run.recipe if not CANDIDATES[name].is_fine_tune], tuple(range(FOLDS))
    scores = pd.Series([vote_score(Run(run.table, folds=(fold,)), cheap) for fold in folds])
    gains = scores - vote_score(Run(run.table, folds=folds), cheap)
    return {"The mean fold": gains.mean(), "The worst fold": gains.min()}


def dev_and_held_out(run: Run) -> dict[str, float]:
    dev, held = run.dev_score(run.recipe, RECIPE), vote_score(run, run.recipe)
    return {"Dev": dev, "Held out": held, "Dev's lead": dev - held}


def planned(order: Sequence[str] | None, seconds: float, speed: float, vote: Vote) -> pd.DataFrame:
    """Score the plan in this order or the recipe's, beside the best sets of its candidates that fit."""
    orders = {
        name: [each for each in order or Run(name).recipe if CANDIDATES[each].suits(table)]
        for name, table in TABLES.items()
    }
    optional = list(dict.fromkeys(name for each in orders.values() for name in each[1:]))
    # What to leave out, with the least first, so that the plan wins a tie
    omissions = [each for size in range(len(optional) + 1) for each in combinations(optional, size)]

    @cache
    def scored(run: Run, *names: str) -> float:
        return vote_score(run, run.plan(names, seconds, speed), vote)

    def scores(run: Run) -> dict[str, float]:
        return {
            "+".join(omitted): scored(run, *(name for name in orders[run.table] if name not in omitted))
            for omitted in omissions
        }

    found = by_table(scores)
    columns = {"The plan": found[""], "Chosen on the other tables": left_out(found)}
    return pd.DataFrame(columns | {"Best in hindsight": found.max(axis=1)})
