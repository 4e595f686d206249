"""What goes into a member and what comes out. The training loop needs nothing else from the product."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from study.core.metrics import Floats, Ints
from study.core.targets import target_of

Log = Callable[[int, dict[str, float]], None]  # receives a step and its metrics


class Seeds(NamedTuple):
    """One seed for each source of randomness, so that an ablation can vary them one at a time."""

    split: int
    head: int
    order: int
    dropout: int


@dataclass(frozen=True)
class Rows:
    texts: list[str]
    targets: Ints
    soft: Floats | None = None  # (rows, classes): a teacher's probabilities, learnt in place of the targets

    def __len__(self) -> int:
        return len(self.texts)

    def sample(self, most: int | None, seed: int) -> "Rows":
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:most]))

    def take(self, positions: Ints) -> "Rows":
        soft = None if self.soft is None else self.soft[positions]
        return Rows([self.texts[i] for i in positions], self.targets[positions], soft)


@dataclass(frozen=True)
class Outputs:
    probabilities: Floats  # (rows, classes)
    features: Floats | None = None  # (rows, width)


@dataclass(frozen=True)
class Profile:
    """What can be known of a family before it trains."""

    revision: str = ""  # identifies the pretrained files that it starts from
    lengths: Ints | None = None  # tokens in each post, before truncation
    unknown_share: float = 0.0  # of those tokens, the share missing from the vocabulary
    weight_bytes: int = 0  # roughly, of one saved member
    longest: int | None = None  # the most tokens that it can read
    trunk_bytes: int = 0  # of the weights that its members share


class Shape(NamedTuple):
    """What an encoder's configuration says of its cost, before its weights are fetched."""

    layers: int
    width: int
    can_be_cut: bool  # into a trunk and the layers above


def balanced_weights(targets: Ints) -> Floats:
    """Each row's weight, or with several labels each of its labels', such that all classes weigh the same."""
    return target_of(targets, int(targets.max()) + 1).balanced_weights(targets)
