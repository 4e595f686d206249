"""The distributions that trials are drawn from."""

from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from study.members.base import Family
from study.members.rows import Profile
from study.search.settings import Choices, Range, Search

SHORTEST = 4  # tokens
DEFAULT_RANGES = {"holdout": Range(low=0.05, high=0.25), "patience": Range(low=1, high=4)}


def search_space(search: Search, family: Family, profile: Profile) -> dict[str, BaseDistribution]:
    """Return the distributions, each widened to hold the family's own value, which is the first trial."""
    ranges = dict(DEFAULT_RANGES)
    if profile.lengths is not None:
        low, high = np.clip(np.percentile(profile.lengths, [50, 99.5]), SHORTEST, profile.longest)
        ranges["max_length"] = Range(low=round(low), high=round(high), log=True)
    return {
        name: _distribution(search.space.get(name) or ranges[name], family.recipe()[name])
        for name in search.dimensions(family)
    }


def _distribution(dimension: Range | Choices, initial: Any) -> BaseDistribution:
    if not isinstance(dimension, Range):
        return CategoricalDistribution(list(dict.fromkeys([*dimension, initial])))
    low, high = min(dimension.low, initial), max(dimension.high, initial)
    if isinstance(initial, int):
        return IntDistribution(int(low), int(high), dimension.log)
    return FloatDistribution(low, high, dimension.log)
