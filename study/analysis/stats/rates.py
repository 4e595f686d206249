"""The share of rows that are flagged, with its counts and its exact interval."""

from typing import cast

from study.analysis.results import AutomaticPart, Rate
from study.core.metrics import Flags
from study.core.rates import rate


def rate_or_none(flags: Flags) -> Rate | None:
    """Return the share of flags that are set, or None if there are no rows."""
    return cast(Rate | None, rate(flags.sum(), len(flags)))


def rate_of(flags: Flags) -> Rate:
    """Return the share of flags that are set. With no rows, its interval is the whole scale."""
    return rate_or_none(flags) or {"value": 0.0, "interval": [0.0, 1.0], "hits": 0, "rows": 0}


def automatic_part(reviewed: Flags, right: Flags, has_label: Flags, got_label: Flags) -> AutomaticPart:
    """Return the share that is not reviewed, its error, and the share of one label's posts that it misses."""
    kept = ~reviewed
    return {
        "automatic": rate_of(kept),
        "error": rate_or_none(~right[kept]),
        "missed": rate_or_none((kept & ~got_label)[has_label]),
    }
