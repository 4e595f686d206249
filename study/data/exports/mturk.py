"""Mechanical Turk's batch results, which have a row for each assignment."""

import pandas as pd

from study.core.spelling import casefold
from study.data.exports.shape import Export


def describe(table: pd.DataFrame, label: str | None) -> Export | None:
    """Leave out rejected work. What is only submitted counts, as it is approved unless someone objects."""
    columns = {casefold(name).replace(" ", "").replace("_", ""): name for name in table}
    if not {"assignmentstatus", "workerid"} <= columns.keys():
        return None
    questions = tuple(name for key, name in columns.items() if key.startswith("answer."))
    is_rejected = table[columns["assignmentstatus"]].map(casefold).eq("rejected")
    return Export(questions=questions, left_out={"of rejected work": is_rejected})
