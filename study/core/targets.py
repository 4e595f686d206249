"""What a post is labelled with: one of the classes, or any set of the labels.

Probabilities are (..., rows, size) for both. Answers, true or predicted, are class numbers as (..., rows),
or zeros and ones as (..., rows, size).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np

from study.core.metrics import METRICS, Flags, Floats, Ints, Metric, mean_f1, rates, tally, totals


@dataclass(frozen=True)
class Target(ABC):
    size: int  # of classes or labels

    multilabel: ClassVar[bool]
    metrics: ClassVar[tuple[Metric, ...]]
    fewest: ClassVar[int]  # classes or labels that make a task

    @abstractmethod
    def probabilities(self, logits: Floats) -> Floats: ...

    @abstractmethod
    def log_likelihoods(self, logits: Floats, truth: Ints) -> Floats:
        """In the shape of `truth`."""

    @abstractmethod
    def likeliest(self, probabilities: Floats) -> Ints: ...

    @abstractmethod
    def indicators(self, answers: Ints) -> Flags:
        """(..., rows, size): which labels each answer holds."""

    @abstractmethod
    def named(self, answers: Ints, labels: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def as_choices(self, probabilities: Floats) -> Floats:
        """As (..., choices, options), in the order of `truth.ravel()`. A label is a choice of no or yes."""

    @abstractmethod
    def from_choices(self, choices: Floats) -> Floats: ...

    @abstractmethod
    def balanced_weights(self, truth: Ints) -> Floats:
        """In the shape of `truth`, such that each option of a choice weighs the same. Their mean is 1."""

    @abstractmethod
    def strata(self, truth: Ints) -> Ints:
        """A number for each row, which a split should spread evenly."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Of one system's counts."""

    @abstractmethod
    def cells(self, truth: Ints, predicted: Ints) -> Ints:
        """(..., rows, choices in a row): where each choice falls in the flattened counts."""

    @abstractmethod
    def totals(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """For each label: the rows that rightly got it, that have it, and that got it."""

    def winners(self, sums: Floats, members: int) -> Ints:
        """The likeliest answers of bags, from their summed probabilities as (bags, size, rows)."""
        return self.likeliest(sums.swapaxes(1, 2) / members)

    def counts(self, truth: Ints, predicted: Ints, weights: Floats | None = None) -> Floats:
        """(..., *shape), for any number of systems' answers, and row weights as (..., rows)."""
        return tally(self.cells(truth, predicted), self.shape, weights)

    def per_label(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and F1 as (..., size). An undefined one is 0."""
        return rates(*self.totals(counts))

    def f1(self, counts: Floats, metric: Metric) -> Floats:
        return mean_f1(*self.totals(counts), metric)

    def score(
        self, truth: Ints, probabilities: Floats, metric: Metric, weights: Floats | None = None
    ) -> float:
        """Of one system's likeliest answers."""
        return float(self.f1(self.counts(truth, self.likeliest(probabilities), weights), metric))

    def score_answers(self, truth: Ints, answers: Ints, metric: Metric) -> float:
        return float(self.f1(self.counts(truth, answers), metric))

    def agree(self, one: Ints, other: Ints) -> Flags:
        """For each row, whether the two answers are wholly the same."""
        return np.asarray((one == other).all(-1) if self.multilabel else one == other)

    def confidence(self, probabilities: Floats, answers: Ints) -> Floats:
        """For each row, the probability of the least likely choice in its answer."""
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

    def log_likelihoods(self, logits: Floats, truth: Ints) -> Floats:
        logits = logits - logits.max(-1, keepdims=True)
        return np.asarray(logits[np.arange(len(truth)), truth] - np.log(np.exp(logits).sum(-1)))

    def likeliest(self, probabilities: Floats) -> Ints:
        return np.asarray(probabilities.argmax(-1))

    def winners(self, sums: Floats, members: int) -> Ints:
        """`sums.argmax(1)`, many times faster for a few classes because it works along whole rows."""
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

    def balanced_weights(self, truth: Ints) -> Floats:
        weights: Floats = 1 / np.bincount(truth)[truth]
        return weights / float(weights.mean())

    def strata(self, truth: Ints) -> Ints:
        return truth

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size, self.size  # by true and predicted class

    def cells(self, truth: Ints, predicted: Ints) -> Ints:
        return np.asarray(truth.astype(np.int64) * self.size + predicted)[..., None]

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

    def log_likelihoods(self, logits: Floats, truth: Ints) -> Floats:
        return np.asarray(-np.logaddexp(0, np.where(truth, -logits, logits)))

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

    def balanced_weights(self, truth: Ints) -> Floats:
        return np.column_stack([Classes(2).balanced_weights(column) for column in truth.T])

    def strata(self, truth: Ints) -> Ints:
        """Each row's rarest label, so that a label of five rows reaches five folds."""
        rarity = np.where(truth, truth.sum(0), np.inf)
        return np.asarray(np.where(truth.any(1), rarity.argmin(1), self.size))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size, 2, 2  # for each label, by whether a row has it and whether it got it

    def cells(self, truth: Ints, predicted: Ints) -> Ints:
        return np.asarray(4 * np.arange(self.size) + 2 * truth + predicted)

    def totals(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        hits, actual, called = totals(counts)
        return hits[..., 1], actual[..., 1], called[..., 1]


def target_of(truth: Ints, size: int) -> Target:
    """The kind that these true answers are of."""
    return LabelSets(size) if truth.ndim > 1 else Classes(size)


def target_with(size: int, separator: str | None) -> Target:
    """As a store or a model records it: only sets of labels have a separator."""
    return Classes(size) if separator is None else LabelSets(size, separator)
