"""A light member's encoder. The members on one encoder run in turn, and share their tokens and stages."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats
from study.members.base import LightModel
from study.members.transformer.light.stages import Stage
from study.members.transformer.light.tokens import Reader, load_tokenizer

ROUTE, SHARED = "route.json", "encoders"


class Route(BaseModel):
    """What a post passes through on its way to a member's head, by name in the model's shared folder."""

    tokenizer: str
    unknown: int
    segment_end: int | None
    stages: tuple[str, ...]


def two_means(by_layer: Floats) -> Floats:
    """From (posts, layers, width): the last layer's, and the mean of the upper half's."""
    return np.stack([by_layer[:, -1], by_layer[:, by_layer.shape[1] // 2 :].mean(1)], 1)


class LightEncoder:
    def __init__(self, folder: Path, model: LightModel, encoder: str, max_length: int) -> None:
        route, shared = Route.model_validate_json((folder / ROUTE).read_bytes()), model.folder / SHARED
        tokenizer = model.once(route.tokenizer, partial(load_tokenizer, shared / route.tokenizer))
        reader = partial(Reader, tokenizer, route.unknown, route.segment_end)
        self._reader, self._max_length = model.once((encoder, route.tokenizer), reader), max_length
        self._stages: list[Stage] = []
        below = None
        for name in route.stages:
            below = model.once((encoder, name, below), partial(Stage, shared / name, below, model.cores))
            self._stages.append(below)

    def cuts(self, texts: list[str]) -> list[bool]:
        return self._reader.read(texts, self._max_length).cuts

    def layer_means(self, texts: list[str]) -> Floats:
        """As a trunk's."""
        return two_means(np.hstack([self._found(texts, stage, "means") for stage in self._stages]))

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
