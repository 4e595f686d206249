"""Formatting a score or a difference in percentage points."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Points:
    """A fraction and its optional interval, shown out of 100."""

    value: float
    interval: Sequence[float] | None = None
    signed: bool = False

    @property
    def figure(self) -> str:
        return self._format(self.value)

    @property
    def bounds(self) -> str:
        return " to ".join(map(self._format, self.interval or ()))

    def __str__(self) -> str:
        return f"{self.figure} ({self.bounds})" if self.interval else self.figure

    def _format(self, fraction: float) -> str:
        return format(100 * fraction, "+z.1f" if self.signed else "z.1f").replace("-", "−")
