"""What goes into a member and what comes out. The training loop needs nothing else from the product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from study.core.metrics import Flags, Floats, Ints
from study.core.soft_targets import SoftTargets
from study.core.targets import Target, target_of

Log = Callable[[int, dict[str, float]], None]  # receives a step and its metrics
REPEATS = 3  # of a row, on average, where only repeats can express its votes and its weight


class Seeds(NamedTuple):
    """One seed for each source of randomness, so that an ablation can vary them one at a time."""

    split: int
    head: int
    order: int
    dropout: int


@dataclass(frozen=True)
class Rows:
    """Posts, with the fields of their `SoftTargets`."""

    texts: list[str]
    targets: Ints
    soft: Floats | None = None  # (rows, classes): shares of votes or a teacher's probabilities
    weights: Floats | None = None

    @classmethod
    def of(cls, texts: list[str], soft_targets: SoftTargets) -> "Rows":
        return cls(texts, soft_targets.answers, soft_targets.shares, soft_targets.weights)

    @property
    def soft_targets(self) -> SoftTargets:
        return SoftTargets(self.targets, self.soft, self.weights)

    def __len__(self) -> int:
        return len(self.texts)

    def sample(self, most: int | None, seed: int) -> "Rows":
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:most]))

    def take(self, positions: Ints) -> "Rows":
        return Rows.of([self.texts[i] for i in positions], self.soft_targets.take(positions))

    def extended(self, plain: "Rows", target: Target) -> "Rows":
        """Append rows that have hard labels, giving each the mean weight."""
        if not plain:
            return self
        soft = None if self.soft is None else np.vstack([self.soft, target.indicators(plain.targets)])
        weights = None if self.weights is None else np.pad(self.weights, (0, len(plain)), "mean")
        return Rows([*self.texts, *plain.texts], np.r_[self.targets, plain.targets], soft, weights)

    def by_majority(self) -> "Rows":
        """Return the rows with hard labels only, leaving out those whose votes are tied."""
        return replace(self.take(np.flatnonzero(self.soft_targets.decided)), soft=None)

    def as_plain(self, seed: int) -> "Rows":
        """Return the rows with soft labels and weights turned into repeats, for a kind that takes neither."""
        if self.soft_targets.is_plain:
            return self
        positions, targets = self.soft_targets.drawn(REPEATS * len(self), seed)
        return Rows([self.texts[i] for i in positions], targets)


@dataclass(frozen=True)
class Outputs:
    probabilities: Floats  # (rows, classes)
    features: Floats | None = None  # (rows, width)

    @classmethod
    def joined(cls, parts: Sequence["Outputs"]) -> "Outputs":
        features = [part.features for part in parts if part.features is not None]
        probabilities = np.concatenate([part.probabilities for part in parts])
        return cls(probabilities, np.concatenate(features) if features else None)


class SplitPosts(NamedTuple):
    """Posts as a member reads them: normalised, and split into passages."""

    passages: list[str]
    places: list[list[int]]  # of each post's passages
    is_cut: list[bool]  # whether a post has an end that is in no passage

    def is_truncated(self, passages: Sequence[bool]) -> Flags:
        """Mark the posts that go partly unread, given which of the passages do."""
        has_cut_passage = [any(passages[at] for at in places) for places in self.places]
        return np.logical_or(self.is_cut, has_cut_passage)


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

    @property
    def bulk(self) -> int:
        """The encoder's size, to which the time of a forward pass is proportional."""
        return self.layers * self.width**2


def balanced_weights(targets: Ints) -> Floats:
    """Return a weight for each row, or each of a multilabel row's labels, that balances the classes."""
    return target_of(targets, int(targets.max()) + 1).balanced_weights(targets)
