"""The two types of target: multiclass (`Classes`) and multilabel (`LabelSets`).

Probabilities are (..., rows, size) for both. Answers, true or predicted, are class numbers as (..., rows),
or zeros and ones as (..., rows, size).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np

from study.core.metrics import METRICS, Flags, Floats, Ints, Metric, count_cells, mean_f1, rates, totals


@dataclass(frozen=True)
class Target(ABC):
    size: int  # the number of classes or labels

    multilabel: ClassVar[bool]
    metrics: ClassVar[tuple[Metric, ...]]
    fewest: ClassVar[int]  # the smallest size that a task may have

    @abstractmethod
    def probabilities(self, logits: Floats) -> Floats: ...

    @abstractmethod
    def log_likelihoods(self, logits: Floats, y_true: Ints) -> Floats:
        """Return the log likelihood of each true answer, in the shape of `y_true`."""

    @abstractmethod
    def likeliest(self, probabilities: Floats) -> Ints: ...

    @abstractmethod
    def indicators(self, answers: Ints) -> Flags:
        """Return the answers as an indicator matrix of (..., rows, size)."""

    @abstractmethod
    def named(self, answers: Ints, labels: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def as_choices(self, probabilities: Floats) -> Floats:
        """Reshape to (..., choices, options), ordered as `y_true.ravel()`. Each label is a binary choice."""

    @abstractmethod
    def from_choices(self, choices: Floats) -> Floats: ...

    @abstractmethod
    def balanced_weights(self, y_true: Ints) -> Floats:
        """Return weights shaped like `y_true`, with a mean of 1, under which the classes weigh the same."""

    @abstractmethod
    def strata(self, y_true: Ints) -> Ints:
        """Return each row's stratum, for a stratified split."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of one system's confusion counts."""

    @abstractmethod
    def cells(self, y_true: Ints, y_pred: Ints) -> Ints:
        """Return each choice's index in the flattened confusion counts, as (..., rows, choices in a row)."""

    @abstractmethod
    def totals(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each label's true positives, support and number of predictions."""

    def winners(self, sums: Floats, members: int) -> Ints:
        """Return the likeliest answers of bags, from their summed probabilities as (bags, size, rows)."""
        return self.likeliest(sums.swapaxes(1, 2) / members)

    def counts(self, y_true: Ints, y_pred: Ints, weights: Floats | None = None) -> Floats:
        """Return confusion counts as (..., *shape), for any number of systems and weights as (..., rows)."""
        return count_cells(self.cells(y_true, y_pred), self.shape, weights)

    def per_label(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """Return precision, recall and F1 as (..., size). An undefined one is 0."""
        return rates(*self.totals(counts))

    def f1(self, counts: Floats, metric: Metric) -> Floats:
        return mean_f1(*self.totals(counts), metric)

    def score(
        self, y_true: Ints, probabilities: Floats, metric: Metric, weights: Floats | None = None
    ) -> float:
        """Score one system's likeliest answers."""
        return float(self.f1(self.counts(y_true, self.likeliest(probabilities), weights), metric))

    def score_answers(self, y_true: Ints, answers: Ints, metric: Metric) -> float:
        return float(self.f1(self.counts(y_true, answers), metric))

    def agree(self, one: Ints, other: Ints) -> Flags:
        """Return a mask of the rows whose two answers are wholly the same."""
        return np.asarray((one == other).all(-1) if self.multilabel else one == other)

    def confidence(self, probabilities: Floats, answers: Ints) -> Floats:
        """Return, for each row, the probability of the least likely choice in its answer."""
        chosen = np.take_along_axis(self.as_choices(probabilities), answers.reshape(-1, 1), 1)
        return np.asarray(chosen.reshape(len(answers), -1).min(1))


@dataclass(frozen=True)
class Classes(Target):
    multilabel = False
    metrics = METRICS
    fewest = 2

    def probabilities(self, logits: Floats) -> Floats:
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        return np.asarray(odds / odds.sum(-1, keepdims=True))

    def log_likelihoods(self, logits: Floats, y_true: Ints) -> Floats:
        logits = logits - logits.max(-1, keepdims=True)
        return np.asarray(logits[np.arange(len(y_true)), y_true] - np.log(np.exp(logits).sum(-1)))

    def likeliest(self, probabilities: Floats) -> Ints:
        return np.asarray(probabilities.argmax(-1))

    def winners(self, sums: Floats, members: int) -> Ints:
        """Return `sums.argmax(1)`, many times faster for a few classes as it works along whole rows."""
        best = sums[:, 0]
        labels = np.zeros(best.shape, np.min_scalar_type(self.size))
        for label in range(1, self.size):
            np.maximum(labels, (sums[:, label] > best) * labels.dtype.type(label), out=labels)
            best = np.maximum(best, sums[:, label])
        return labels

    def indicators(self, answers: Ints) -> Flags:
        return np.asarray(answers[..., None] == np.arange(self.size))

    def named(self, answers: Ints, labels: Sequence[str]) -> list[str]:
        return [labels[number] for number in answers]

    def as_choices(self, probabilities: Floats) -> Floats:
        return probabilities

    def from_choices(self, choices: Floats) -> Floats:
        return choices

    def balanced_weights(self, y_true: Ints) -> Floats:
        weights: Floats = 1 / np.bincount(y_true)[y_true]
        return weights / float(weights.mean())

    def strata(self, y_true: Ints) -> Ints:
        return y_true

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size, self.size  # by true and predicted class

    def cells(self, y_true: Ints, y_pred: Ints) -> Ints:
        return np.asarray(y_true.astype(np.int64) * self.size + y_pred)[..., None]

    def totals(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        return totals(counts)


@dataclass(frozen=True)
class LabelSets(Target):
    separator: str = ","  # between the labels of an answer

    multilabel = True
    metrics = ("macro_f1", "micro_f1", "weighted_f1")
    fewest = 1

    def probabilities(self, logits: Floats) -> Floats:
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))

    def log_likelihoods(self, logits: Floats, y_true: Ints) -> Floats:
        return np.asarray(-np.logaddexp(0, np.where(y_true, -logits, logits)))

    def likeliest(self, probabilities: Floats) -> Ints:
        return (probabilities > 0.5).astype(np.int8)

    def indicators(self, answers: Ints) -> Flags:
        return answers.astype(bool)

    def named(self, answers: Ints, labels: Sequence[str]) -> list[str]:
        return [self.separator.join(compress(labels, row)) for row in answers]

    def as_choices(self, probabilities: Floats) -> Floats:
        return np.stack([1 - probabilities, probabilities], -1).reshape(*probabilities.shape[:-2], -1, 2)

    def from_choices(self, choices: Floats) -> Floats:
        return choices[..., 1].reshape(*choices.shape[:-2], -1, self.size)

    def balanced_weights(self, y_true: Ints) -> Floats:
        return np.column_stack([Classes(2).balanced_weights(column) for column in y_true.T])

    def strata(self, y_true: Ints) -> Ints:
        """Return each row's rarest label, so that a label of five rows reaches five folds."""
        rarity = np.where(y_true, y_true.sum(0), np.inf)
        return np.asarray(np.where(y_true.any(1), rarity.argmin(1), self.size))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size, 2, 2  # for each label, by whether a row has it and whether it got it

    def cells(self, y_true: Ints, y_pred: Ints) -> Ints:
        return np.asarray(4 * np.arange(self.size) + 2 * y_true + y_pred)

    def totals(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        tp, support, predicted = totals(counts)
        return tp[..., 1], support[..., 1], predicted[..., 1]


def target_of(y_true: Ints, size: int) -> Target:
    """Return the type of target that these true answers have."""
    return LabelSets(size) if y_true.ndim > 1 else Classes(size)


def target_with(size: int, separator: str | None) -> Target:
    """Return the target that a store or a model recorded. Only a multilabel one has a separator."""
    return Classes(size) if separator is None else LabelSets(size, separator)
