"""The recipe's families for a tuning table, and their rivals."""

from functools import cache
from pathlib import Path

from benchmarks.tuning.tables import EVERY_CUT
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
# By role, what stands in for the frozen encoder: so many of its lowest layers, or another family's encoder.
PARTS = {"half of the base": 6, "a quarter of the base": 3}
SMALL = {"a small encoder": ("medium", "small"), "a second small one": ("small", None)}
ONE_RATE = {"learning_rate": 1e-4, "layer_decay": 1, "max_grad_norm": None}
RANDOM_HEAD = {"fitted_head": False}
# The benchmark makes its own folds and refits, and reads with the encoders as they are.
PLAIN: dict[str, object] = {"serve": "folds", "folds": None, "int8": False, "probes": ()}


def family(table: str, role: str) -> Family | None:
    """None if the table's language has none in that role."""
    is_english = EVERY_CUT[table].is_english
    names = (ROLES | SMALL).get(role, ROLES["frozen"])
    if not (name := names[not is_english]):
        return None
    recipe = _recipe(is_english)
    found, changes = recipe[name], PLAIN
    if role not in ROLES:
        found = recipe[str(ROLES["frozen"][not is_english])]
        encoder = recipe[name].hub_name
        changes = PLAIN | {"int8": True, "layers": PARTS.get(role, "all"), "encoder": encoder}
    return found.changed({key: value for key, value in changes.items() if key in found.model_dump()})


@cache
def _recipe(is_english: bool) -> dict[str, Family]:
    request, facts = Request.for_table(Path("table.csv"), ()), TableFacts(1000, 100_000, is_english)
    return request.spec(default_recipe(request.outline(), facts, has_gpu=False)).families
