"""A member's encoder on ONNX Runtime. Members on one encoder run in turn, and share its tokens and stages."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats
from study.core.targets import Target
from study.members.exporter import OnnxModel
from study.members.neural.dense import DenseStack
from study.members.rows import Outputs
from study.members.transformer.light.stages import Stage
from study.members.transformer.light.tokens import CachingTokenizer, load_tokenizer
from study.members.transformer.settings import EncoderFamily

FILES, SHARED = "route.json", "encoders"


class EncoderFiles(BaseModel):
    """The tokenizer and the graphs that a member's encoder uses, by name in the model's shared folder."""

    tokenizer: str
    unknown: int
    segment_end: int | None
    stages: tuple[str, ...]


def last_and_upper_means(by_layer: Floats) -> Floats:
    """Reduce (posts, layers, width) to the last layer and the mean of the upper half: (posts, 2, width)."""
    return np.stack([by_layer[:, -1], by_layer[:, by_layer.shape[1] // 2 :].mean(1)], 1)


class OnnxEncoder:
    def __init__(
        self, folder: Path, model: OnnxModel, family: EncoderFamily, head: DenseStack | None = None
    ) -> None:
        encoder, self._max_length, self._head = family.encoder, family.max_length, head
        files, shared = EncoderFiles.model_validate_json((folder / FILES).read_bytes()), model.folder / SHARED
        tokenizer = model.once(files.tokenizer, partial(load_tokenizer, shared / files.tokenizer))
        caching = partial(CachingTokenizer, tokenizer, files.unknown, files.segment_end)
        self._tokenizer = model.once((encoder, files.tokenizer), caching)
        self._stages: list[Stage] = []
        below = None
        for name in files.stages:
            below = model.once((encoder, name, below), partial(Stage, shared / name, below, model.cores))
            self._stages.append(below)

    def is_truncated(self, texts: list[str]) -> list[bool]:
        return self._tokenizer.tokenize(texts, self._max_length).is_truncated

    def layer_means(self, texts: list[str]) -> Floats:
        means = [self._output(texts, stage, "means") for stage in self._stages]
        return last_and_upper_means(np.hstack(means))

    def classify(self, texts: list[str], target: Target) -> Outputs:
        assert self._head, "a fine-tuned member is loaded with its head"
        last = self._stages[-1]
        if "top" in last.outputs:
            top, features = self._output(texts, last, "top"), self._output(texts, last, "features")
        else:  # every layer is frozen
            top = features = self._output(texts, last, "means")[:, -1]
        return Outputs(target.probabilities(self._head.logits(top)), features)

    def _output(self, texts: list[str], stage: Stage, name: str) -> Floats:
        batches = self._tokenizer.tokenize(texts, self._max_length).batches
        return batches.in_order(stage.run(batches), name)
