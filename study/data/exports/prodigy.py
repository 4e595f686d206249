"""Prodigy's exports, in which "answer" is the annotator's verdict on the row."""

import pandas as pd

from study.core.spelling import casefold
from study.data.exports.shape import Export
from study.data.labels.spellings import respell

VERDICTS = ("accept", "reject", "ignore")


def describe(table: pd.DataFrame, label: str | None) -> Export | None:
    """Leave out what was not accepted. Where every row asks about one label, a rejection is its opposite."""
    column = next((name for name in table if casefold(name) == "answer"), None)
    if column in (None, label):
        return None
    verdicts = table[column].map(casefold).astype(str).str.rstrip(".")
    if not verdicts[verdicts.ne("")].isin(VERDICTS).mean() > 0.5:
        return None
    accepted, rejected, ignored = map(verdicts.eq, VERDICTS)
    asked = table[label] if label else pd.Series(dtype=str)
    names = set(respell(asked.value_counts().to_dict(), {}).values())
    if len(names) == 1 and not asked.str.match(r"[\[{]|$").any() and accepted.any() and rejected.any():
        labels = asked.mask(rejected, f"not {min(names)}")
        return Export(left_out={'whose "answer" is ignore': ignored}, labels=labels)
    return Export(left_out={'whose "answer" is reject or ignore': rejected | ignored})
