"""Cells of labels. A class is its name, a set of labels is a JSON list, and an empty cell is unlabelled."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
import pandas as pd

from study.core.metrics import Ints
from study.core.targets import Target

SEPARATORS = ",|;/"


def set_cell(names: Iterable[str]) -> str:
    return json.dumps(sorted({name for name in names if name.strip()}), ensure_ascii=False)


def is_set(cell: str) -> bool:
    with suppress(ValueError, RecursionError):
        return cell.startswith("[") and isinstance(json.loads(cell), list)
    return False


def names_in(cell: str) -> list[str]:
    if not cell:
        return []
    return json.loads(cell) if is_set(cell) else [cell]


def shown_labels(cell: str) -> str:
    return ", ".join(names_in(cell)) or "no label"


def label_counts(cells: pd.Series) -> dict[str, int]:
    """Count the rows of each label, commonest first."""
    counts: Counter[str] = Counter()
    for cell, count in cells.value_counts().items():
        counts.update(dict.fromkeys(names_in(cell), int(count)))
    return dict(counts.most_common())


def rename_labels(cells: pd.Series, names: Mapping[str, str]) -> pd.Series:
    def rename(cell: str) -> str:
        return set_cell(names.get(n, n) for n in names_in(cell)) if is_set(cell) else names.get(cell, cell)

    return cells.map({cell: rename(cell) for cell in cells.unique()}).astype(str)


def strata(cells: pd.Series) -> pd.Series:
    """Return each row's rarest label, which is its stratum in a split."""
    counts = label_counts(cells)
    rarest = {cell: min(names_in(cell), key=counts.__getitem__, default="") for cell in cells.unique()}
    return cells.map(rarest)


def stratum_numbers(cells: pd.Series) -> Ints:
    return np.asarray(pd.factorize(strata(cells), sort=True)[0])


def answers_in(cells: pd.Series, labels: Sequence[str], target: Target) -> Ints:
    if not target.multilabel:
        return np.asarray(pd.Index(labels).get_indexer(cells))
    numbers, distinct = pd.factorize(cells)
    rows = [[label in names for label in labels] for names in map(set, map(names_in, distinct))]
    return np.asarray(np.array(rows, np.int8).reshape(-1, len(labels))[numbers])


def cells_of(answers: Ints, labels: Sequence[str]) -> list[str]:
    """Turn encoded answers back into cells, as the inverse of `answers_in`."""
    if answers.ndim == 1:
        return [labels[number] for number in answers]
    return [set_cell(compress(labels, row)) for row in answers]


def separator_for(labels: Iterable[str], stated: str | None = None) -> str:
    """Return the separator that joins an answer's labels: the stated one, or one that no label holds."""
    characters = "".join(labels)
    return stated or next((mark for mark in SEPARATORS if mark not in characters), "\n")
