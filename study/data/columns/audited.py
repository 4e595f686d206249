"""The columns that mark a table as an audit: a random sample of a model's automatic answers."""

from typing import NamedTuple

import pandas as pd

from study.data.names import words_in

AUDITED = "audited"  # holds the number of automatic answers that the rows were drawn from
PREFIXES = frozenset({"predicted", "data"})  # what a clash of names, or a labelling tool, puts before it


class AuditColumns(NamedTuple):
    drawn_from: str
    answer: str | None  # the model's, unless it was removed so as not to sway the annotators


def audit_columns(table: pd.DataFrame) -> AuditColumns | None:
    """Find an audit's columns. A user's own column of that name, such as one of yes and no, is none."""
    names = {tuple(words_in(name)): name for name in table}
    for words in sorted(names, key=len, reverse=True):
        if words[-1:] == (AUDITED,) and PREFIXES.issuperset(words[:-1]):
            counts = counts_in(table[names[words]][table[names[words]].str.strip().ne("")])
            answer = names.get((*words[:-1], "predicted", "label"))
            if counts.gt(1).all() and len(counts) and (answer or counts.nunique() == 1):
                return AuditColumns(names[words], answer)
    return None


def counts_in(cells: pd.Series) -> pd.Series:
    """Parse whole numbers as a spreadsheet may have formatted them. Any other cell is NaN."""
    digits = cells.str.normalize("NFKC").str.strip().str.replace(r"[.,]00?$", "", regex=True)
    return pd.to_numeric(
        digits.where(digits.str.fullmatch(r"\d+(?:[,. ']\d{3})*")).str.replace(r"\D", "", regex=True)
    )
