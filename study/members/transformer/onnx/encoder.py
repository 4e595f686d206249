"""A member's encoder on ONNX Runtime. Members on one encoder run in turn, and share its tokens and stages."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from tokenizers import Tokenizer

from study.core.metrics import Floats
from study.core.targets import Target
from study.members.exporter import OnnxModel
from study.members.neural.dense import DenseStack
from study.members.rows import Outputs
from study.members.transformer.onnx.stages import Batches, Stage
from study.members.transformer.settings import EncoderFamily
from study.text import pairs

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


class Tokenized(NamedTuple):
    batches: Batches
    is_truncated: list[bool]


def load_tokenizer(file: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a post that spells out "[SEP]" holds text
    return tokenizer


class CachingTokenizer:
    """A tokenizer that keeps its last result, for the other members that read the same posts."""

    def __init__(self, tokenizer: Tokenizer, unknown: int, segment_end: int | None) -> None:
        self._tokenizer, self._unknown, self._segment_end = tokenizer, unknown, segment_end
        self._last: tuple[tuple[list[str], int], Tokenized] | None = None

    def tokenize(self, texts: list[str], most: int) -> Tokenized:
        if not self._last or self._last[0] != (texts, most):
            posts, is_truncated = zip(*(self._tokens(text, most) for text in texts), strict=True)
            self._last = (texts, most), Tokenized(Batches(list(posts), self._segment_end), list(is_truncated))
        return self._last[1]

    def _tokens(self, text: str, most: int) -> tuple[list[int], bool]:
        first, joint, second = text.partition(pairs.JOINT)
        found = self._tokenizer.encode(first, second if joint else None)
        if len(found) <= most:
            return found.ids or [self._unknown], False
        return pairs.cut(found.ids, found.special_tokens_mask, found.sequence_ids.count(0), most), True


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
