"""A member's encoder on torch."""

from typing import Any, NamedTuple

import torch

from study.core.finite import check_finite
from study.core.metrics import Floats
from study.core.targets import Target
from study.members.neural.hardware import device_and_dtype
from study.members.rows import Outputs
from study.members.transformer.encoders import encode, is_truncated


class TorchEncoder(NamedTuple):
    model: Any  # a fine-tune's network, or a frozen member's trunk
    family: Any
    device: str
    threads: int | None

    def is_truncated(self, texts: list[str]) -> list[bool]:
        return is_truncated(self.model.tokenizer, texts, self.family.max_length)

    def layer_means(self, texts: list[str]) -> Floats:
        trunk, (device, dtype) = self.model, device_and_dtype(self.device, self.family)
        trunk.encoder.to(device)
        if self.threads:
            torch.set_num_threads(self.threads)
        if dtype == torch.int8:
            trunk.use_onnx_int8(self.threads)
        reduced = dtype in (torch.bfloat16, torch.float16)
        with torch.autocast(device.type, dtype if reduced else None, enabled=reduced):
            return check_finite(trunk.layer_means(encode(trunk.tokenizer, texts, self.family.max_length)))

    def classify(self, texts: list[str], target: Target) -> Outputs:
        outputs: Outputs = self.model.predict(self.model.encode(texts))
        return outputs
