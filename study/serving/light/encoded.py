"""The kinds that stand on an encoder, answering through its stages."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats
from study.members.base import Member
from study.members.rows import Outputs
from study.members.transformer.frozen import Frozen
from study.members.transformer.member import Transformer
from study.serving.light.head import HEAD, Head

if TYPE_CHECKING:
    from study.serving.light.stages import Stage
    from study.serving.light.tokens import Reader

ROUTE, SHARED = "route.json", "encoders"


class Route(BaseModel):
    """What a post passes through on its way to a member's head, by name in the model's shared folder."""

    tokenizer: str
    unknown: int
    segment_end: int | None
    stages: tuple[str, ...]


class Encoded(Member[Any]):
    needs: ClassVar[Any] = ("onnxruntime", "tokenizers")
    reader: "Reader"
    stages: "list[Stage]"

    def _cuts(self, texts: list[str]) -> list[bool]:
        return self.reader.read(texts, self.family.max_length).cuts

    def _found(self, texts: list[str], stage: "Stage", name: str) -> Floats:
        batches = self.reader.read(texts, self.family.max_length).batches
        return batches.in_order(stage.run(batches), name)


class LightFrozen(Encoded, Frozen):
    def _computed(self, texts: list[str]) -> Floats:
        means = np.hstack([self._found(texts, stage, "means") for stage in self.stages])
        return np.stack([means[:, -1], means[:, means.shape[1] // 2 :].mean(1)], 1)


class LightTransformer(Encoded, Transformer):
    def _load(self, folder: Path) -> None:
        self._head = Head(folder / HEAD, self.family.activation)

    def _predict(self, texts: list[str]) -> Outputs:
        last = self.stages[-1]
        if "top" in last.outputs:
            top, features = self._found(texts, last, "top"), self._found(texts, last, "features")
        else:  # every layer is frozen
            top = features = self._found(texts, last, "means")[:, -1]
        return Outputs(self.target.probabilities(self._head.logits(top)), features)
