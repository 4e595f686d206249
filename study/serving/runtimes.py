"""What runs a saved model's members. The manifest names one, and nothing above it tells them apart."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from study.core.metrics import Floats
from study.members.base import Member
from study.members.kinds import load_bag
from study.serving.light.runtime import Light


class Aggregates(Protocol):
    def predict(self, features: Sequence[Floats]) -> Floats: ...


class Runtime(Protocol):
    def bag(self, folder: Path, indexes: Iterable[int]) -> list[Member[Any]]: ...

    def aggregator(self, folder: Path) -> Aggregates: ...


class Native:
    """Each member runs on the libraries that trained it."""

    def __init__(self, folder: Path, device: str) -> None:
        self.device = device

    def bag(self, folder: Path, indexes: Iterable[int]) -> list[Member[Any]]:
        return list(load_bag(folder, indexes, self.device))

    def aggregator(self, folder: Path) -> Aggregates:
        from study.ensembles.aggregation import Aggregator  # a system without one may need no torch
        from study.members.neural.blank import BlankWeights

        with BlankWeights():
            return Aggregator.load(folder)


RUNTIMES: dict[str, Callable[[Path, str], Runtime]] = {"native": Native, "onnx": Light}
