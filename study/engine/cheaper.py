"""A family's cheaper forms, for when the whole of it would not finish in time. Each list goes best first."""

import math
from collections.abc import Iterator

from study.engine.costs import Costs
from study.members.base import Family
from study.members.neural.iterative import IterativeFamily
from study.members.rows import Shape
from study.members.sparse.linear import LinearFamily
from study.members.transformer.frozen import FrozenFamily
from study.members.transformer.member import TransformerFamily

LONG_POST = 2000  # characters
FEWEST_ROWS = 500  # that the linear member is cut down to
FEWEST_TUNED = 4000  # rows that a fine-tune is cut down to
FEWEST_STEPS = 100  # of a fine-tune whose epochs are cut


def cheaper_forms(family: Family, costs: Costs, shape: Shape | None) -> Iterator[Family]:
    if isinstance(family, LinearFamily):
        yield from _linear(family, costs)
    elif isinstance(family, IterativeFamily):
        yield from _tuned(family, costs)
    elif isinstance(family, FrozenFamily) and shape:
        yield from _frozen(family, shape)


def _frozen(family: FrozenFamily, shape: Shape) -> Iterator[Family]:
    if family.frozen_layers == "all" and shape.can_be_cut and shape.layers > 1:
        yield family.changed({"frozen_layers": shape.layers // 2})


def _linear(family: LinearFamily, costs: Costs) -> Iterator[Family]:
    if costs.data.splits["train"]["text"].str.len().max() > LONG_POST and not family.most_characters:
        yield (family := family.changed({"most_characters": LONG_POST}))
    yield from _samples(family, costs.rows(family), FEWEST_ROWS, 1)


def _tuned(family: IterativeFamily, costs: Costs) -> Iterator[Family]:
    """Two models on half of the rows each still answer every row, for a third of what four folds cost."""
    is_encoder, folds = isinstance(family, TransformerFamily), family.models(costs.data.folds)
    if is_encoder and folds > 2 and folds % 2 == 0:
        yield (family := family.changed({"folds": 2}))
    while (family.epochs - 1) * costs.rows(family) >= FEWEST_STEPS * family.batch_size:
        yield (family := family.changed({"epochs": family.epochs - 1}))
    if is_encoder:
        yield from _samples(family, costs.rows(family), FEWEST_TUNED, 3)


def _samples(family: Family, rows: int, fewest: int, per_doubling: int) -> Iterator[Family]:
    """Their sizes don't depend on the clock, so that a later command finds the same members."""
    for step in reversed(range(math.ceil(per_doubling * math.log2(rows / fewest)))):
        yield family.changed({"most_rows": int(round(fewest * 2 ** (step / per_doubling), -2))})
