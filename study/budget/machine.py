"""This machine's speed, from a few seconds of measuring it."""

import timeit
from statistics import fmean

from study.engine.processes.subprocesses import run_in_subprocess
from study.engine.slots import Slot
from study.members.costs import LayerTime


class Machine:
    """This machine's `Speeds`. A shared one's drift, so `slowness` is the mean of all measurements."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self._timings: list[float] = []
        self._layers: dict[tuple[int, bool, int], LayerTime] = {}  # by width, being on the CPU, and workers
        self.measure()

    def measure(self) -> None:
        self._timings.append(10 * timeit.timeit("sum(n % 7 for n in range(2_000_000))", number=1))

    @property
    def slowness(self) -> float:
        return fmean(self._timings)

    @property
    def cpu_threads(self) -> int | None:
        from study.members.neural.hardware import pick_device

        return self.slots[0].threads if pick_device(self.slots[0].device).type == "cpu" else None

    def layer(self, width: int, length: int, on_cpu: bool = False) -> LayerTime:
        if (key := (width, on_cpu or bool(self.cpu_threads), len(self.slots))) not in self._layers:
            from study.members.transformer.timing import gpu_layer_time, layer_time

            first = self.slots[0]
            if key[1]:
                self._layers[key] = layer_time(width, length, len(self.slots), first.threads)
            else:  # in another process, since this one would hold some of the GPU until the command ends
                sharing = sum(slot.device == first.device for slot in self.slots)
                self._layers[key] = run_in_subprocess(gpu_layer_time, width, length, first.device, sharing)
        return self._layers[key]
