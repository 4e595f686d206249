"""The rows whose labels are likeliest to be wrong, by answers from models that never saw them."""

import numpy as np
import pandas as pd

from study.core.metrics import Floats
from study.data.names import fold


def suspects(
    rows: pd.DataFrame, labels: tuple[str, ...], probabilities: Floats, count: int | None = None
) -> pd.DataFrame:
    """The `count` worst of the rows, worst first. Without a count, all that the model or a copy disputes.

    The score runs from 0 to 1, and passes 0.5 where another class is likelier than the given one.
    """
    is_given = rows["label"].to_numpy()[:, None] == np.array(labels)
    lead = np.where(is_given, 0, probabilities).max(1) - probabilities[is_given]
    conflicts = rows["label"].groupby(rows["text"].map(fold).to_numpy()).transform("nunique") > 1
    found = pd.DataFrame(
        {
            "suggested_label": np.array(labels)[probabilities.argmax(1)],
            "score": (1 + lead) / 2,
            "conflicting_copy": conflicts.to_numpy(),
        },
        rows.index,
    ).sort_values("score", ascending=False, kind="stable")
    return found.head(count) if count else found[found["score"].gt(0.5) | found["conflicting_copy"]]
