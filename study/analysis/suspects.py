"""The rows whose labels are likeliest to be wrong, by answers from models that never saw them."""

import numpy as np
import pandas as pd

from study.core.metrics import Floats
from study.data.names import fold


def suspects(
    rows: pd.DataFrame, labels: tuple[str, ...], probabilities: Floats, count: int | None = None
) -> pd.DataFrame:
    """The `count` worst of the rows, worst first. Without a count, all that the model or a copy disputes.

    The score is the other classes' probability. Among many classes, that ranks better than a margin does.
    """
    is_given = rows["label"].to_numpy()[:, None] == np.array(labels)
    conflicts = rows["label"].groupby(rows["text"].map(fold).to_numpy()).transform("nunique") > 1
    found = pd.DataFrame(
        {
            "suggested_label": np.array(labels)[probabilities.argmax(1)],
            "score": 1 - probabilities[is_given],
            "conflicting_copy": conflicts.to_numpy(),
        },
        rows.index,
    )
    if not count:
        found = found[found["suggested_label"].ne(rows["label"]) | found["conflicting_copy"]]
    return found.sort_values("score", ascending=False, kind="stable")[:count]
