"""A share of some rows, with its counts and its exact (Clopper-Pearson) interval."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from study.core.metrics import Floats

LEVEL = 0.95  # of every interval
RISK = (1 - LEVEL) / 2  # that the true rate lies beyond one of its ends


def lower_bound(hits: Any, rows: Any, risk: float = RISK) -> Floats:
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), rows - hits + 1, risk), 0.0)


def exact_interval(hits: Any, rows: Any, risk: float = RISK) -> Floats:
    """(..., low and high). Of no rows, it is the whole scale."""
    return np.stack([lower_bound(hits, rows, risk), 1 - lower_bound(rows - hits, rows, risk)], -1)


def rate(hits: Any, rows: Any, risk: float = RISK) -> dict[str, Any] | None:
    """None if there is no row."""
    if not rows:
        return None
    interval = exact_interval(hits, rows, risk).tolist()
    return {"value": float(hits / rows), "interval": interval, "hits": int(hits), "rows": int(rows)}
