"""A cache of computed values by key, which a frozen dataclass can hold."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Memo:
    _known: dict[Hashable, Any] = field(default_factory=dict, kw_only=True)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = compute()
        found: T = self._known[key]
        return found
