"""A light member's encoder. Members with a tokenizer or a stage in common get the same one."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats
from study.members.base import LightModel
from study.members.transformer.light.stages import Stage
from study.members.transformer.light.tokens import Reader

ROUTE, SHARED = "route.json", "encoders"


class Route(BaseModel):
    """What a post passes through on its way to a member's head, by name in the model's shared folder."""

    tokenizer: str
    unknown: int
    segment_end: int | None
    stages: tuple[str, ...]


class LightEncoder:
    def __init__(self, folder: Path, model: LightModel, max_length: int) -> None:
        route, shared = Route.model_validate_json((folder / ROUTE).read_bytes()), model.folder / SHARED
        reading = shared / route.tokenizer, route.unknown, route.segment_end
        self._reader, self._max_length = model.once(reading, lambda: Reader(*reading)), max_length
        self._stages: list[Stage] = []
        below = None
        for name in route.stages:
            below = model.once((name, below), partial(Stage, shared / name, below))
            self._stages.append(below)

    def cuts(self, texts: list[str]) -> list[bool]:
        return self._reader.read(texts, self._max_length).cuts

    def layer_means(self, texts: list[str]) -> Floats:
        """As a trunk's."""
        means = np.hstack([self._found(texts, stage, "means") for stage in self._stages])
        return np.stack([means[:, -1], means[:, means.shape[1] // 2 :].mean(1)], 1)

    def pooled(self, texts: list[str]) -> tuple[Floats, Floats]:
        """What a transformer's head reads, and its features."""
        last = self._stages[-1]
        if "top" in last.outputs:
            return self._found(texts, last, "top"), self._found(texts, last, "features")
        means = self._found(texts, last, "means")[:, -1]  # every layer is frozen
        return means, means

    def _found(self, texts: list[str], stage: Stage, name: str) -> Floats:
        batches = self._reader.read(texts, self._max_length).batches
        return batches.in_order(stage.run(batches), name)
