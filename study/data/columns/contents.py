"""What a column's cells look like, whatever the column is called."""

from functools import cached_property

import pandas as pd

from study.core.spelling import casefold
from study.data.labels.flags import as_flags
from study.data.limits import MOST_CLASSES, MOSTLY
from study.data.names import split_named

NESTED = r'\{".*\}$|\[["{].*\]$'  # a JSON object or array
PROSE = r"\pL.*\s.*\pL|[^\x00-\x{024f}]"  # several words, or a script that may not space them
SENTENCE = r"\S\s+\S+\s+\S+\s+\S|[^\x00-\x{024f}\s]{8}"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}\b|\d{4}-[01]\d$",
    rf"\d\d?\.?[ -]{MONTH}[ -]\d\d|{MONTH} \d\d?,? \d\d",
    r"20\d\d[01]\d[0-3]\d$|1\d{9}$",  # run together, or in seconds since 1970
)
DATE = rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(DAYS)})(?:[\d\s:.,+tz-]|utc|[ap]m)*$"
SHARE = r"(?:0?[.,]\d+|[01](?:[.,]0+)?)$"
MOST_SPLITS = 6


def as_keys(cells: pd.Series) -> pd.Series:
    """Normalise cells for comparison, so that how they were saved, as with a no-break space, is ignored."""
    return cells.str.normalize("NFKC").str.strip()


class Contents:
    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells.str.strip()
        self.filled = self.cells[self.cells.ne("")]

    @cached_property
    def values(self) -> set[str]:
        return set(map(casefold, self.filled.unique()))

    @cached_property
    def bulk(self) -> int:
        """The total length of the distinct values, so that boilerplate or a few names count for little."""
        return sum(map(len, self.values))

    @property
    def is_nested(self) -> bool:
        return bool(len(self.cells) and self.cells.str.match(NESTED).all())

    @property
    def is_prose(self) -> bool:
        return bool(self.cells.str.contains(PROSE).mean() >= 0.4) and not self.has_dates

    @property
    def has_sentences(self) -> bool:
        return bool(self.cells.str.contains(SENTENCE).mean() >= 0.4)

    @property
    def has_classes(self) -> bool:
        return 2 <= len(self.values) <= min(MOST_CLASSES, len(self.filled) / 2)

    @cached_property
    def has_dates(self) -> bool:
        return self._mostly(self.filled.str.lower().str.match(DATE))

    @property
    def has_flags(self) -> bool:
        """Whether the cells are mostly ones and zeros, with at least one 1 and one row without."""
        flags = as_flags(self.filled)
        return self._mostly(flags.notna()) and 0 < flags.eq(1).sum() < len(self.cells)

    @property
    def has_scores(self) -> bool:
        """Whether the cells are mostly numbers from 0 to 1."""
        return len(self.values) > 2 and self._mostly(self.filled.str.match(SHARE))

    @property
    def has_lists(self) -> bool:
        return bool(self.filled.str.match(r"[\[{]").any())

    @property
    def has_splits(self) -> bool:
        """Whether the values are all names of splits, or else two of them among a few others."""
        splits = list(map(split_named, self.values))
        return bool(splits) and (all(splits) or (len({*splits} - {None}) > 1 and len(splits) <= MOST_SPLITS))

    @staticmethod
    def _mostly(flags: pd.Series) -> bool:
        return bool(flags.mean() > MOSTLY)
