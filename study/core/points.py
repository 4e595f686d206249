"""A score or a difference as people read it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Points:
    """A fraction, shown out of 100."""

    value: float
    interval: Sequence[float] | None = None
    signed: bool = False

    @property
    def figure(self) -> str:
        return self._shown(self.value)

    @property
    def bounds(self) -> str:
        return " to ".join(map(self._shown, self.interval or ()))

    def __str__(self) -> str:
        return f"{self.figure} ({self.bounds})" if self.interval else self.figure

    def _shown(self, fraction: float) -> str:
        return format(100 * fraction, "+z.1f" if self.signed else "z.1f").replace("-", "−")
