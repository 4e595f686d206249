"""A command's limit on the clock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Clock:
    limit: float  # seconds
    started: float  # by `time.monotonic`

    @property
    def used(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.limit - self.used

    @contextmanager
    def paused(self) -> Iterator[None]:
        used = self.used
        try:
            yield
        finally:
            self.started = time.monotonic() - used
