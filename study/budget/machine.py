"""This machine's speed, from a few seconds of measuring it."""

import timeit
from functools import cached_property
from statistics import fmean, harmonic_mean

from study.engine.apart import apart
from study.engine.slots import Slot

EFFICIENCY = {"cpu": 0.9, "cuda": 0.1, "mps": 0.2}  # of an encoder's products, against one large one


class Machine:
    """A shared machine's speed drifts, so each of its `Speeds` is the mean of all measurements so far."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self._timings: list[float] = []
        self._rates: list[float] = []
        self.measure()

    def measure(self) -> None:
        self._timings.append(10 * timeit.timeit("sum(n % 7 for n in range(2_000_000))", number=1))
        if self._rates and self.cpu_threads:
            self._rates.append(self._rate())

    @property
    def slowness(self) -> float:
        return fmean(self._timings)

    @property
    def operations(self) -> float:
        self._rates = self._rates or [self._rate()]
        return harmonic_mean(self._rates)

    @cached_property
    def cpu_threads(self) -> int | None:
        from study.members.neural.hardware import pick_device

        return self.slots[0].threads if pick_device(self.slots[0].device).type == "cpu" else None

    def _rate(self) -> float:
        """A GPU is timed in another process, since this one would hold some of it until the command ends."""
        from study.members.neural.hardware import operations_a_second, pick_device

        where = pick_device(self.slots[0].device), sum(slot.threads for slot in self.slots)
        rate = operations_a_second(*where) if self.cpu_threads else apart(operations_a_second, *where)
        sharing = sum(slot.device == self.slots[0].device for slot in self.slots)
        return EFFICIENCY[where[0].type] * rate / sharing
