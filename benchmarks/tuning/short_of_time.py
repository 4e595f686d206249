"""What should stand in for a family that has no time to finish, as docs/results/recipe.md shows it.

It trains only what `out/tuning` lacks, on one core.
"""

from functools import partial

from benchmarks.tuning.comparisons import FEW, SMALL_ENGLISH, alone, by_table, voted
from benchmarks.tuning.families import PARTS, SMALL
from benchmarks.tuning.tables import CUTS
from study.recipe.encoders import ENGLISH


def main() -> None:
    votes = {f"With {role}": partial(voted, roles=("tf-idf", role)) for role in (*PARTS, "a small encoder")}
    tables = [name for name, cut in CUTS.items() if cut.rows <= 1000]
    print(by_table(tables, {"tf-idf alone": partial(voted, roles=["tf-idf"])} | votes), end="\n\n")
    one, two = (partial(voted, roles=("tf-idf", *list(SMALL)[:count])) for count in (1, 2))
    print(by_table(SMALL_ENGLISH, {"With a small encoder": one, "With two": two}), end="\n\n")
    cheaper = {"Its upper half": {"frozen_layers": 6}, "MiniLM, whole": {"encoder": ENGLISH["small"].name}}
    tuned = {title: partial(alone, role="fine-tune", changes=changes) for title, changes in cheaper.items()}
    print(by_table(FEW, tuned))


if __name__ == "__main__":
    main()
