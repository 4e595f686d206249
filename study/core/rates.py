"""A proportion of some rows, with its counts and its exact (Clopper-Pearson) interval."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from study.core.metrics import Floats

LEVEL = 0.95  # the confidence level of every interval
RISK = (1 - LEVEL) / 2  # the probability that the true rate lies beyond one end of it


def lower_bound(hits: Any, rows: Any, risk: float = RISK) -> Floats:
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), rows - hits + 1, risk), 0.0)


def exact_interval(hits: Any, rows: Any, risk: float = RISK) -> Floats:
    """Return the Clopper-Pearson bounds as (..., 2). With no rows, they are 0 and 1."""
    return np.stack([lower_bound(hits, rows, risk), 1 - lower_bound(rows - hits, rows, risk)], -1)


def rate(hits: Any, rows: Any, risk: float = RISK) -> dict[str, Any] | None:
    """Return the proportion with its interval and counts, or None if there are no rows."""
    if not rows:
        return None
    interval = exact_interval(hits, rows, risk).tolist()
    return {"value": float(hits / rows), "interval": interval, "hits": int(hits), "rows": int(rows)}
