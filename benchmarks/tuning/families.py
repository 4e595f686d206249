"""The recipe's families for a tuning table, and their rivals."""

from functools import cache
from pathlib import Path

from benchmarks.tuning.tables import CUTS
from study.members.base import Family
from study.recipe.default import default_recipe
from study.recipe.facts import TableFacts
from study.spec.request import Request

# By role, a family's name in English and in other languages.
ROLES = {
    "tf-idf": ("linear", "linear"),
    "frozen": ("frozen-large", "frozen-sentence"),
    "second frozen": ("frozen-sentence", None),
    "fine-tune": ("medium", "small"),
    "top layers": ("large", "large"),
}
ONE_RATE = {"learning_rate": 1e-4, "layer_decay": 1, "max_grad_norm": None}
RANDOM_HEAD = {"fitted_head": False}
# The benchmark makes its own folds and refits, and reads with the encoders as they are.
PLAIN = {"serve": "folds", "folds": None, "int8": False, "probes": ()}


def family(table: str, role: str) -> Family | None:
    """None if the table's language has none in that role."""
    is_english = CUTS[table].is_english
    if not (name := ROLES[role][not is_english]):
        return None
    found = _recipe(is_english)[name]
    return found.changed({key: value for key, value in PLAIN.items() if key in found.recipe()})


@cache
def _recipe(is_english: bool) -> dict[str, Family]:
    request, facts = Request.for_table(Path("table.csv"), ()), TableFacts(1000, 100_000, is_english)
    return request.spec(default_recipe(request.outline(), facts, has_gpu=False)).families
