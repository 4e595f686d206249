"""Replay plans, votes and decisions against the bank. With --write, store the recipe that it chooses."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.bank import comparisons
from benchmarks.bank.candidates import ALTERNATIVES, CANDIDATES
from benchmarks.bank.choosing import FEWEST_TABLES, POWERS, chosen, decision_scores, order_scores
from benchmarks.bank.comparisons import by_table, left_out, voted
from benchmarks.bank.simulation import RECIPE, Run, Vote
from benchmarks.bank.tables import TABLES
from benchmarks.markdown import markdown_table
from study.core.metrics import Metric
from study.recipe.choices import FILE, Choices
from study.spec.duration import seconds_in

WITHIN_SIZE = ["tfidf", "frozen-e5-small", "e5-small", "frozen-minilm", "minilm"]  # of 100 MB, together
FLOORS = (0.0, 0.15, 0.25, 0.5)


def show(rows: list[list[str]]) -> None:
    print(markdown_table(rows), end="\n\n")


def show_scores(title: str, scores: pd.DataFrame) -> None:
    """Print each table's scores and their means."""
    cells = pd.concat([scores, scores.mean().to_frame(f"Mean of {len(scores)}").T]).map("{:.1f}".format)
    show([[title, *cells.columns], *cells.reset_index().to_numpy().tolist()])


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
    show(rows)


def show_gains(measure: Callable[..., Mapping[str, float]], candidates: Mapping[str, list[str]]) -> None:
    """Print under its title each comparison of candidates that the bank can make on two tables or more."""
    found = {title: by_table(partial(measure, *names)) for title, names in candidates.items()}
    found = {title: each for title, each in found.items() if len(each) > 1}
    rows = [[title, str(len(each)), *each.apply(gain)] for title, each in found.items()]
    show([["Candidate", "Tables", *next(iter(found.values()))], *rows])


def gain(points: pd.Series) -> str:
    """Format the mean of the tables' gains, with its standard error."""
    return f"{points.mean():+z.1f} ± {points.sem():.1f}".replace("-", "−")


def show_families() -> None:
    tuned = {f"`{name}`": [name] for name, each in CANDIDATES.items() if each.is_fine_tune}
    priced = {f"`{name}`, {comparisons.cost(name):,.0f} s": [name] for name in list(CANDIDATES)[1:]}
    show_gains(comparisons.added, priced)
    show_gains(comparisons.in_its_place, {f"`{new}` for `{old}`": [new, old] for new, old in ALTERNATIVES})
    show_gains(comparisons.second_member, tuned)
    show_gains(comparisons.on_three_folds, tuned)
    sizes = {"The default": Run("ethos-300").recipe, "Within 100 MB": WITHIN_SIZE}
    show_scores("The vote", comparisons.compared(sizes))


def show_folds() -> None:
    """Print what a dev of one fold does to the vote, on the tables of threads and on the others."""
    gains = by_table(comparisons.on_one_fold)
    kinds = {name: "A few threads" if TABLES[name].shift == "thread" else "No groups" for name in TABLES}
    rows = [[str(kind), str(len(each)), *each.apply(gain)] for kind, each in gains.groupby(kinds)]
    show([["A table of", "Tables", *gains], *rows])


def show_orders(stored: Choices) -> None:
    """Print how each stored order that has enough tables compares with its permutations."""
    rows = [["Order", "Tables", "The worst", "The recipe's", "The best", "Gain from choosing on the others"]]
    for order in stored.orders:
        if len(scores := order_scores(order, stored)) >= FEWEST_TABLES:
            own, means = scores[" ".join(order.families)], scores.mean()
            name = f"{' and '.join(each or 'other' for each in order.languages)} from {order.least_rows} rows"
            cells = (f"{each:.1f}" for each in (means.min(), own.mean(), means.max()))
            rows.append([name, str(len(scores)), *cells, gain(left_out(scores) - own)])
    show(rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", nargs="+", choices=CANDIDATES, help="replay only this plan")
    parser.add_argument("--time", nargs="+", default=["10m", "3m"])
    parser.add_argument("--speed", type=float, nargs="+", default=[1, 3], help="as multiples of an AMD Zen 3")
    parser.add_argument("--combiner", default="weighted")
    parser.add_argument("--power", type=float, help="of the decision, in place of `balanced`")
    parser.add_argument("--floor", type=float, default=RECIPE.floor, help="tf-idf's least share of the vote")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args(arguments)
    if options.write:
        FILE.write_text(chosen(Choices.load()).model_dump_json(indent=2) + "\n")
    floor = options.floor if options.combiner == "weighted" else 0
    vote = Vote(options.combiner, "balanced" if options.power is None else options.power, floor)
    for time, speed in product(options.time, options.speed):
        scores = comparisons.planned(options.order, seconds_in(time), speed, vote)
        show_scores(f"{time} at speed {speed:g}", scores)
    if options.order:
        return
    show_orders(Choices.load())
    show_families()
    unshifted = [name for name, table in TABLES.items() if not table.shift]
    show_scores("The vote", by_table(comparisons.dev_and_held_out, unshifted))
    show_folds()
    combiners = ("weighted", "family", "stacking", "greedy")
    show_votes("Combiner", voted({name: Vote(name, vote.decision) for name in combiners}))
    show_votes("Floor", voted({share: RECIPE._replace(floor=share) for share in FLOORS}))
    decisions = decision_scores()
    for each in decisions.values():
        each["The power that is best on the other tables"] = left_out(each[list(POWERS)])
    show_votes("Decision", decisions)


if __name__ == "__main__":
    with threadpool_limits(1):  # as the fits are tiny, and threads that wait for a busy core slow them
        main()
