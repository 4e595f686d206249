"""The comparisons that chose the default recipe, as docs/results/recipe.md shows them.

It trains only what `out/tuning` lacks, on one core.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.markdown import markdown_table
from benchmarks.tuning.answers import Answers, of_folds, on_all_rows, out_of_fold
from benchmarks.tuning.families import ONE_RATE, RANDOM_HEAD, family
from benchmarks.tuning.tables import CUTS, tuning_table
from study.core.metrics import Floats, Ints
from study.ensembles.decision import Rule
from study.ensembles.settings import Combination
from study.ensembles.system import System
from study.members.base import Family
from study.members.neural import heap
from study.recipe.default import FOLDS, MOST_FOLDED_ROWS

FOLDED = [name for name, cut in CUTS.items() if cut.rows <= MOST_FOLDED_ROWS]
SMALL_ENGLISH = [name for name, cut in CUTS.items() if cut.is_english and cut.rows <= 1000]
FEW = ["ethos-300", "banking-460", "olid-a-500", "emotion-600", "edos-1000"]  # for the dearest comparisons
CORE = ("tf-idf", "frozen", "fine-tune")


def _family(table: str, role: str) -> Family:
    found = family(table, role)
    assert found, f"{table} has no {role}"
    return found


def judged(table: str, role: str) -> Answers:
    """As in the recipe: `dev` from folds, and `held` from one model of all the rows."""
    own = _family(table, role)
    if role == "fine-tune" and table in FEW:
        return of_folds(table, own, 2) | on_all_rows(table, own)
    return out_of_fold(table, own, 2 if own.kind == "transformer" else FOLDS) | on_all_rows(table, own)


def vote(
    table: str, roles: Iterable[str], served: str = "held", rule: Rule = "balanced"
) -> tuple[System, Floats]:
    """The system, and its probabilities for the answers that `served` names, or else for the held rows."""
    answers = {role: judged(table, role) for role in roles}
    dev = {role: each["dev"][None] for role, each in answers.items()}
    held = {role: each.get(served, each["held"])[None] for role, each in answers.items()}
    members, truth = {role: [0] for role in answers}, tuning_table(table).soft_targets("dev")
    system = System.fit("vote", members, Combination(kind="weighted"), dev, truth, "macro_f1", dev, rule)
    return system, system.predict(held)


def voted(table: str, roles: Iterable[str], served: str = "held") -> Ints:
    system, probabilities = vote(table, roles, served)
    return system.decide(probabilities)[0]


def alone(table: str, role: str, changes: Mapping[str, object] = {}) -> Ints:
    return np.asarray(on_all_rows(table, _family(table, role).changed(dict(changes)))["held"].argmax(1))


def score(table: str, answers: Ints) -> float:
    truth = tuning_table(table).targets("test")
    return 100 * float(f1_score(truth, answers, average="macro", zero_division=0))


def by_table(tables: Sequence[str], systems: Mapping[str, Callable[[str], Ints]]) -> str:
    scores = {table: [score(table, answer(table)) for answer in systems.values()] for table in tables}
    rows = {f"`{table}`": row for table, row in scores.items()} | {"Mean": np.mean([*scores.values()], 0)}
    cells = [[title, *(f"{each:.1f}" for each in row)] for title, row in rows.items()]
    return markdown_table([["Macro F1", *systems], *cells])


def main() -> None:
    heap.reuse_freed_memory()
    singles = {role: partial(alone, role=role) for role in CORE}
    votes = {"tf-idf and frozen": partial(voted, roles=CORE[:2]), "All three": partial(voted, roles=CORE)}
    further = {
        "All three": partial(voted, roles=CORE),
        "With a second frozen encoder": partial(voted, roles=(*CORE, "second frozen")),
        "With that and the top layers": partial(voted, roles=(*CORE, "second frozen", "top layers")),
    }
    serving = {
        title: partial(voted, roles=CORE, served=key)
        for title, key in (
            ("Two on halves", "bag"),
            ("Their weights averaged", "soup"),
            ("One on all", "held"),
        )
    }
    training = {
        title: partial(alone, role="fine-tune", changes=changes)
        for title, changes in (("The recipe's", {}), ("One rate", ONE_RATE), ("A random head", RANDOM_HEAD))
    }
    print(by_table(list(CUTS), singles), by_table(FOLDED, votes), sep="\n\n", end="\n\n")
    print(
        by_table(SMALL_ENGLISH, further),
        by_table(FEW, serving),
        by_table(FEW, training),
        sep="\n\n",
        end="\n\n",
    )


if __name__ == "__main__":
    main()
