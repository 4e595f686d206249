"""What should stand in for a family that has no time to finish, as docs/results/recipe.md shows it.

It trains only what `out/tuning` lacks, on one core.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from benchmarks.tuning.comparisons import FEW, SMALL_ENGLISH, alone, by_table, voted
from benchmarks.tuning.families import PARTS, SMALL
from benchmarks.tuning.tables import CUTS
from study.recipe.encoders import ENGLISH

READERS = {"tf-idf alone": ()} | {f"With {role}": (role,) for role in (*PARTS, "a small encoder")}
SMALL_READERS = {"With a small encoder": tuple(SMALL)[:1], "With two": tuple(SMALL)}
FINE_TUNES: dict[str, dict[str, object]] = {
    "Its upper half": {"frozen_layers": 6},
    "MiniLM, whole": {"encoder": ENGLISH["small"].name},
}


def beside_tfidf(tables: Sequence[str], readers: Mapping[str, Sequence[str]]) -> str:
    return by_table(tables, {title: partial(voted, roles=("tf-idf", *own)) for title, own in readers.items()})


def main() -> None:
    tuned = {title: partial(alone, role="fine-tune", changes=own) for title, own in FINE_TUNES.items()}
    print(
        beside_tfidf([name for name, cut in CUTS.items() if cut.rows <= 1000], READERS),
        beside_tfidf(SMALL_ENGLISH, SMALL_READERS),
        by_table(FEW, tuned),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
