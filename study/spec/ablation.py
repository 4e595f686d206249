"""The arms of the seed ablation: which sources of randomness differ between an arm's members."""

from typing import NamedTuple


class Arm(NamedTuple):
    title: str
    varies: tuple[str, ...]  # fields of `Seeds`


# The first four are the paper's. In those, batch order and dropout follow the split's seed.
ARMS = {
    "both": Arm("Head and split vary", ("split", "head", "order", "dropout")),
    "head": Arm("Only the head varies", ("head",)),
    "split": Arm("Split, order and dropout vary", ("split", "order", "dropout")),
    "neither": Arm("Nothing varies", ()),
    "order": Arm("Only order and dropout vary", ("order", "dropout")),
    "split-alone": Arm("Only the split varies", ("split",)),
}
REPLICATES = 2  # of an arm in which nothing varies: enough to check that its members agree
