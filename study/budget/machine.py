"""This machine's speed, from a few seconds of measuring it."""

import timeit
from functools import cached_property
from statistics import fmean

from study.engine.apart import apart
from study.engine.slots import Slot
from study.members.costs import LayerTime

EFFICIENCY = {"cuda": 0.1, "mps": 0.2}  # of an encoder's products, against one large one


class Machine:
    """Its `Speeds`. A shared machine's speed drifts, so `slowness` is the mean of all measurements so far."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self._timings: list[float] = []
        self._layers: dict[int, LayerTime] = {}  # by width. A table's posts are about as long to any encoder
        self.measure()

    def measure(self) -> None:
        self._timings.append(10 * timeit.timeit("sum(n % 7 for n in range(2_000_000))", number=1))

    @property
    def slowness(self) -> float:
        return fmean(self._timings)

    @cached_property
    def cpu_threads(self) -> int | None:
        from study.members.neural.hardware import pick_device

        return self.slots[0].threads if pick_device(self.slots[0].device).type == "cpu" else None

    def layer(self, width: int, length: int) -> LayerTime:
        if not self.cpu_threads:
            return LayerTime(2 * width * (12 * width + length) / self._operations, 0)
        if width not in self._layers:
            from study.members.transformer.timing import layer_time

            self._layers[width] = layer_time(width, length, len(self.slots), self.cpu_threads)
        return self._layers[width]

    @cached_property
    def _operations(self) -> float:
        """A GPU is timed in another process, since this one would hold some of it until the command ends."""
        from study.members.neural.hardware import operations_a_second, pick_device

        where = pick_device(self.slots[0].device), sum(slot.threads for slot in self.slots)
        sharing = sum(slot.device == self.slots[0].device for slot in self.slots)
        return EFFICIENCY[where[0].type] * apart(operations_a_second, *where) / sharing
