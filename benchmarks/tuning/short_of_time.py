"""What should read the posts when a base encoder has no time to, as docs/results/recipe.md shows it.

It trains only what `out/tuning` lacks, on one core.
"""

from functools import partial

from benchmarks.tuning.comparisons import SMALL_ENGLISH, by_table, voted
from benchmarks.tuning.families import PARTS, SMALL
from benchmarks.tuning.tables import CUTS


def main() -> None:
    votes = {f"With {role}": partial(voted, roles=("tf-idf", role)) for role in (*PARTS, "a small encoder")}
    tables = [name for name, cut in CUTS.items() if cut.rows <= 1000]
    print(by_table(tables, {"tf-idf alone": partial(voted, roles=["tf-idf"])} | votes), end="\n\n")
    one, two = (partial(voted, roles=("tf-idf", *list(SMALL)[:count])) for count in (1, 2))
    print(by_table(SMALL_ENGLISH, {"With a small encoder": one, "With two": two}))


if __name__ == "__main__":
    main()
