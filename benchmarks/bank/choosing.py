"""The recipe's orders and decisions, as the bank chooses them. Each table is left out of its own choice."""

from itertools import permutations, product
from statistics import fmean
from typing import TypeVar, cast

import pandas as pd
from scipy.stats import t

from benchmarks.bank.candidates import recipe_candidates
from benchmarks.bank.comparisons import by_table, left_out, vote_score, voted
from benchmarks.bank.simulation import RECIPE, Run
from benchmarks.bank.tables import TABLES
from study.core.metrics import Metric
from study.ensembles.decision import DecisionRule
from study.recipe.choices import Choices, Order

T = TypeVar("T")
POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
SECONDS, SPEEDS = (180, 300, 600), (1, 3)  # over which an order's scores are averaged
FEWEST_TABLES = 3  # on which a choice is made
LEAST_GAIN, CONFIDENCE = 0.1, 0.95  # the points that a new choice must be sure to gain, and how sure


def chosen(stored: Choices) -> Choices:
    orders = [best_order(each, order_scores(each, stored)) for each in stored.orders]
    return Choices(powers=best_powers(stored.powers, decision_scores()), orders=orders)


def decision_scores() -> dict[Metric, pd.DataFrame]:
    rules: list[DecisionRule] = ["likeliest", "balanced", *POWERS]
    return voted({rule: RECIPE._replace(decision=rule) for rule in rules})


def best_powers(stored: dict[Metric, float], scores: dict[Metric, pd.DataFrame]) -> dict[Metric, float]:
    """Return each metric's best power, or none where it takes `balanced`."""
    best = {
        metric: _best(stored.get(metric, "balanced"), each[["balanced", *POWERS]])
        for metric, each in scores.items()
    }
    return {metric: float(rule) for metric, rule in best.items() if rule != "balanced"}


def order_scores(order: Order, stored: Choices) -> pd.DataFrame:
    """Score every permutation of a stored order, itself first, on the tables that it is for."""

    def score(run: Run, families: tuple[str, ...]) -> float:
        candidates, banked = recipe_candidates(TABLES[run.table]), run.recipe
        names = [candidates[family] for family in ("linear", *families) if candidates[family] in banked]
        return fmean(vote_score(run, run.plan(names, *limits)) for limits in product(SECONDS, SPEEDS))

    tables = [name for name, each in TABLES.items() if stored.order(each.recipe_language, each.rows) == order]
    return by_table(
        lambda run: {" ".join(each): score(run, each) for each in permutations(order.families)}, tables
    )


def best_order(stored: Order, scores: pd.DataFrame) -> Order:
    families = _best(" ".join(stored.families), scores).split()
    return stored.model_copy(update={"families": tuple(families)})


def _best(stored: T, scores: pd.DataFrame) -> T:
    """Return the best option, if choosing one on the other tables beats the stored one beyond noise.

    The best of many options leads by luck alone, and the replay knows nothing of a family's cheaper forms.
    """
    if len(scores) < FEWEST_TABLES or _least_gain(left_out(scores) - scores[stored]) < LEAST_GAIN:
        return stored
    return cast(T, scores.mean().idxmax())


def _least_gain(gains: pd.Series) -> float:
    """Return the lower confidence bound of the tables' mean gain."""
    return float(gains.mean() - t.ppf(CONFIDENCE, len(gains) - 1) * gains.sem())
