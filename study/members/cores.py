"""How an ONNX model's encoders share the processor.

A second thread speeds one post's pass up by a third at most, whereas two passes run almost twice as fast side
by side. So each encoder gets a part of the cores, and they all run at once.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from study.core import machine

T = TypeVar("T")
R = TypeVar("R")


class Cores:
    def __init__(self, encoders: int = 1, cores: int | None = None) -> None:
        stated = os.environ.get("OMP_NUM_THREADS", "")
        cores = cores or (int(stated) if stated.isdecimal() else 0) or machine.cores()
        self.threads = max(cores // max(encoders, 1), 1)  # of one pass
        self._passes = max(cores // self.threads, encoders) if cores > 1 else 1
        self.semaphore = threading.Semaphore(self._passes)  # held during each pass

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Apply `work` to each item, in parallel if there are cores for several passes."""
        if self._passes == 1 or len(items) < 2:
            return list(map(work, items))
        with ThreadPoolExecutor(self._passes) as pool:
            others = pool.map(work, items[1:])
            return [work(items[0]), *others]
