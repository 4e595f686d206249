"""What the parts of a tf-idf regression take, in seconds on a machine whose slowness is 1.

A sample can't be timed for it, since a sample has few of the terms and few of the classes.
"""

import math
from typing import NamedTuple, Self

from study.core.targets import Target
from study.members.sparse.descent import schedule

COUNTING, ANSWERING = 2e-6, 2.8e-6  # a character, with its normalisation and the search for copies
PRODUCTS = 2e-9  # for a character and a class, in one pass
ROW_OVERHEAD = 20  # what fetching a row costs, in classes
ADAGRAD_STEP, LBFGS_STEP = 4e-9, 2.2e-7  # for each weight
LBFGS_STEPS_FOR_TWO, LBFGS_STEPS = 25, 70
DUAL = 9e-7  # for a character and one of several labels
VOCABULARY_GROWTH = 0.87  # the terms go as this power of the characters


class Size(NamedTuple):
    """The size of one model's training data."""

    rows: int
    characters: float
    terms: float

    @classmethod
    def of(cls, rows: int, characters: float, most_terms: int | None) -> Self:
        return cls(rows, characters, min(characters**VOCABULARY_GROWTH, most_terms or math.inf))


def counting(size: Size) -> float:
    return COUNTING * size.characters


def adagrad(size: Size, target: Target) -> float:
    passes, batches = schedule(size.rows)
    products = PRODUCTS * size.characters * (target.size + ROW_OVERHEAD)
    return passes * (products + ADAGRAD_STEP * batches * size.terms * target.size)


def exact(size: Size, target: Target) -> float:
    if target.multilabel:
        return DUAL * size.characters * target.size
    steps, rows_of_weights = (LBFGS_STEPS_FOR_TWO, 1) if target.size == 2 else (LBFGS_STEPS, target.size)
    return steps * rows_of_weights * (PRODUCTS * size.characters + LBFGS_STEP * size.terms)


def answering(characters: float, target: Target) -> float:
    return characters * (ANSWERING + PRODUCTS * target.size)
