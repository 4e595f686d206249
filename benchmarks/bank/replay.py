"""Replay plans, votes and decisions against the bank. With --write, store the decisions that it chooses."""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, product
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.bank.candidates import CANDIDATES, recipe_order
from benchmarks.bank.entries import Key
from benchmarks.bank.simulation import MissingEntryError, Vote, answers, dev_score, entry, plan, score
from benchmarks.bank.tables import TABLES
from benchmarks.markdown import markdown_table
from study.core.metrics import Ints, Metric
from study.ensembles.decision import DecisionRule
from study.recipe.default import LINEAR_FLOOR, POWERS
from study.spec.duration import seconds_in

T = TypeVar("T")
METRICS: tuple[Metric, ...] = ("macro_f1", "weighted_f1")
GRID = (0.0, 0.25, 0.5, 0.75, 1.0)  # of powers
ENGLISH_ORDER = recipe_order(TABLES["ethos-300"])  # on few rows
WITHIN_SIZE = ["tfidf", "frozen-e5-small", "e5-small", "frozen-minilm", "minilm"]  # of 100 MB, together
EQUAL, RECIPE = Vote("family"), Vote(decision="balanced", floor=LINEAR_FLOOR)
FLOORS = (0.0, 0.15, 0.25, 0.5)


def by_table(find: Callable[[str], Mapping[T, float]]) -> pd.DataFrame:
    """Return some options' scores as (tables, options), on the tables for which the bank has them all."""
    rows = {}
    for table in TABLES:
        with suppress(MissingEntryError):
            rows[table] = find(table)
    return pd.DataFrame.from_dict(rows, "index")


def left_out(scores: pd.DataFrame) -> pd.Series:
    """Score each table with the option that is best on the others."""
    return pd.Series({table: row[scores.drop(table).mean().idxmax()] for table, row in scores.iterrows()})


def banked(table: str) -> list[str]:
    """List the recipe's candidates that the bank has a served model and dev's answers of."""

    def is_banked(name: str) -> bool:
        with suppress(MissingEntryError):
            return bool(len(answers(table, [name], Vote("soft"))))
        return False

    return list(filter(is_banked, recipe_order(TABLES[table])))


def voted(votes: Mapping[T, Vote]) -> dict[Metric, pd.DataFrame]:
    """Score these votes over all of the recipe's candidates that each table has, under each metric."""
    labels = {}
    for table in TABLES:
        candidates = banked(table)
        labels[table] = {name: answers(table, candidates, vote) for name, vote in votes.items()}

    def scores(metric: Metric, table: str) -> dict[T, float]:
        return {name: score(table, each, metric) for name, each in labels[table].items()}

    return {metric: by_table(partial(scores, metric)) for metric in METRICS}


def best_powers(scores: Mapping[Metric, pd.DataFrame]) -> dict[str, float]:
    """Return each metric's best power, unless choosing one on the other tables does worse than `balanced`."""
    return {
        metric: float(each[list(GRID)].mean().idxmax())
        for metric, each in scores.items()
        if left_out(each[list(GRID)]).mean() > each["balanced"].mean()
    }


def decisions() -> dict[Metric, pd.DataFrame]:
    rules: list[DecisionRule] = ["likeliest", "balanced", *GRID]
    return voted({rule: RECIPE._replace(decision=rule) for rule in rules})


def show_votes(title: str, scores: Mapping[Metric, pd.DataFrame]) -> None:
    """Print each option's mean macro and weighted F1, on all tables and by the kind of their shift."""
    kinds: dict[str, list[str | None]]
    kinds = {"Unshifted": [None], "By thread or source": ["thread", "source"], "By shares": ["shares"]}
    groups = {"All": list(TABLES)}
    groups |= {name: [each for each in TABLES if TABLES[each].shift in kind] for name, kind in kinds.items()}
    rows = [[title, *(f"{name} ({len(tables)})" for name, tables in groups.items())]]
    for option in scores["macro_f1"]:
        means = ([each[option][tables].mean() for each in scores.values()] for tables in groups.values())
        rows.append([str(option), *(f"{macro:.1f}, {weighted:.1f}" for macro, weighted in means)])
    print(markdown_table(rows), end="\n\n")


def show_scores(title: str, scores: pd.DataFrame) -> None:
    """Print each table's scores and their means."""
    cells = pd.concat([scores, scores.mean().to_frame(f"Mean of {len(scores)}").T]).map("{:.1f}".format)
    print(markdown_table([[title, *cells.columns], *cells.reset_index().to_numpy().tolist()]), end="\n\n")


@cache
def vote_score(table: str, vote: Vote, *candidates: str) -> float:
    return score(table, answers(table, candidates, vote))


def planned(order: Sequence[str] | None, seconds: float, speed: float, vote: Vote) -> pd.DataFrame:
    """Score the plan in this order or the recipe's, beside the best sets of its candidates that fit."""
    orders = {
        name: [each for each in order or recipe_order(table) if CANDIDATES[each].suits(table)]
        for name, table in TABLES.items()
    }
    optional = list(dict.fromkeys(name for each in orders.values() for name in each[1:]))
    # What to leave out, with the least first, so that the plan wins a tie
    omissions = [each for size in range(len(optional) + 1) for each in combinations(optional, size)]

    @cache
    def scored(table: str, *names: str) -> float:
        return vote_score(table, vote, *plan(table, names, seconds, speed))

    def scores(table: str) -> dict[str, float]:
        return {
            "+".join(omitted): scored(table, *(name for name in orders[table] if name not in omitted))
            for omitted in omissions
        }

    found = by_table(scores)
    columns = {"The plan": found[""], "Chosen on the other tables": left_out(found)}
    return pd.DataFrame(columns | {"Best in hindsight": found.max(axis=1)})


def compared(sets: Mapping[str, Sequence[str]], vote: Vote = EQUAL) -> pd.DataFrame:
    """Score a vote of each of these sets of candidates."""
    return by_table(lambda table: {name: vote_score(table, vote, *sets[name]) for name in sets})


def additions(first: Sequence[str], later: Sequence[str]) -> pd.DataFrame:
    """Score an equal vote of the first candidates, then with each later one, and then with them all."""
    sets = {"These": [], **{f"With {name}": [name] for name in later}, "With all": list(later)}
    return compared({name: [*first, *added] for name, added in sets.items()})


def on_three_folds(table: str, candidate: str = "e5-small") -> dict[str, float]:
    """Score a fine-tune on every row and one on three folds, alone and in an equal vote."""
    cheap = sum(entry(Key(table, name)).probabilities["test"] for name in ENGLISH_ORDER[:2])
    whole, part = (entry(Key(table, candidate, fold=fold)).probabilities["test"] for fold in (None, 0))
    found = {"Every row": whole, "Three folds": part, "Vote, every row": cheap + whole}
    labels: dict[str, Ints] = {name: np.argmax(each, 1) for name, each in found.items()}
    labels["Vote, three folds"] = np.argmax(cheap + part, 1)
    return {name: score(table, each) for name, each in labels.items()}


def two_seeds(table: str) -> dict[str, float]:
    """Score the recipe's `small` with each seed and as a bag of both, alone and in an equal vote."""
    small = "minilm" if TABLES[table].language == "en" else "multi-minilm"
    others = sum(entry(Key(table, name)).probabilities["test"] for name in banked(table) if name != small)
    first, second = (entry(Key(table, small, seed)).probabilities["test"] for seed in (0, 1))
    found = {"First seed": first, "Second seed": second, "Both": (first + second) / 2}
    found |= {f"Vote, {name.lower()}": others + each for name, each in found.items()}
    return {name: score(table, each.argmax(1)) for name, each in found.items()}


def cut_down(table: str) -> dict[str, float]:
    """Score the whole of a small encoder and the upper half of a base one, which cost about the same."""
    found = {name: entry(Key(table, name, fold=0)).probabilities for name in ("e5-small", "e5-base-half")}
    return {name: score(table, each["test"].argmax(1)) for name, each in found.items()}


def dev_and_held_out(table: str) -> dict[str, float]:
    """Score the vote on dev and on the held-out rows, if they are unshifted and the vote has a fine-tune."""
    candidates = banked(table)
    if TABLES[table].shift or not any(CANDIDATES[name].is_fine_tune for name in candidates):
        raise MissingEntryError(table)
    dev, held = dev_score(table, candidates, RECIPE), score(table, answers(table, candidates, RECIPE))
    return {"Dev": dev, "Held out": held, "Dev's lead": dev - held}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", nargs="+", choices=CANDIDATES, help="replay only this plan")
    parser.add_argument("--time", nargs="+", default=["10m", "3m"])
    parser.add_argument("--speed", type=float, nargs="+", default=[1, 3], help="as multiples of an AMD Zen 3")
    parser.add_argument("--combiner", default="weighted")
    parser.add_argument("--power", type=float, help="of the decision, in place of `balanced`")
    parser.add_argument("--floor", type=float, default=LINEAR_FLOOR, help="tf-idf's least share of the vote")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args(arguments)
    floor = options.floor if options.combiner == "weighted" else 0
    vote = Vote(options.combiner, "balanced" if options.power is None else options.power, floor)
    for time, speed in product(options.time, options.speed):
        show_scores(f"{time} at speed {speed:g}", planned(options.order, seconds_in(time), speed, vote))
    if options.order:
        return
    show_scores("tf-idf and frozen E5 base", additions(ENGLISH_ORDER[:2], ENGLISH_ORDER[2:]))
    for large in ("chinese", "german", "multi-mpnet-top"):
        found = additions(["tfidf", "frozen-multi-mpnet"], ["multi-minilm", large])
        show_scores("tf-idf and frozen MPNet", found)
    for order in (ENGLISH_ORDER, recipe_order(TABLES["greek-2000"])):
        show_scores("The vote", compared({f"Without {order[-1]}": order[:-1], "With it": order}, RECIPE))
    sizes = {"E5 base": ["e5-base"], "E5 large": ["e5-large"], "The recipe's vote": ENGLISH_ORDER}
    show_scores("Alone and in a vote", compared(sizes | {"With E5 large": [*ENGLISH_ORDER, "e5-large"]}))
    show_scores("The vote", compared({"The default": ENGLISH_ORDER, "Within 100 MB": WITHIN_SIZE}, RECIPE))
    with_soup = ["e5-small-soup" if name == "e5-small" else name for name in WITHIN_SIZE]
    soups = {
        "One run": ["e5-small"],
        "A soup": ["e5-small-soup"],
        "Vote": WITHIN_SIZE,
        "Vote, a soup": with_soup,
    }
    show_scores("E5 small", compared(soups))
    show_scores("MiniLM", by_table(two_seeds))
    show_scores("E5 small", by_table(on_three_folds))
    show_scores("On three folds", by_table(cut_down))
    show_scores("The vote", by_table(dev_and_held_out))
    combiners = ("weighted", "family", "stacking", "greedy")
    show_votes("Combiner", voted({name: Vote(name, vote.decision) for name in combiners}))
    show_votes("Floor", voted({share: RECIPE._replace(floor=share) for share in FLOORS}))
    scores = decisions()
    for each in scores.values():
        each["The power that is best on the other tables"] = left_out(each[list(GRID)])
    show_votes("Decision", scores)
    if options.write:
        POWERS.write_text(json.dumps(best_powers(scores), indent=2) + "\n")


if __name__ == "__main__":
    with threadpool_limits(1):  # as the fits are tiny, and threads that wait for a busy core slow them
        main()
