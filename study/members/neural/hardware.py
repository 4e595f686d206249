"""Which device a network runs on, and in which precision."""

from functools import cache
from typing import Any

import torch

from study.core.errors import UserError


def pick_device(wanted: str) -> torch.device:
    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if wanted == "auto":
        return torch.device(present[0])
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if wanted not in present:
        raise UserError(
            f'launcher.device: there is no "{wanted}" here. Choose from: auto, {", ".join(present)}.'
        )
    return torch.device(wanted)


def fast_dtype(device: torch.device) -> torch.dtype:
    """The narrowest type that the device multiplies natively. Emulating one is slower than float32."""
    if device.type == "cuda":
        generation = _generation(device)
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    features = torch.cpu.get_capabilities()
    native = device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def has_flash_attention(query: torch.Tensor) -> bool:
    suits = query.is_cuda and query.dtype != torch.float32 and query.shape[-1] in range(8, 129, 8)
    return suits and _generation(query.device) >= 8 and torch.backends.cuda.is_flash_attention_available()


@cache
def _generation(device: torch.device) -> int:
    return torch.cuda.get_device_capability(device)[0]


def sent(values: Any, device: torch.device) -> torch.Tensor:
    """The values on the device. A blocking copy would wait for all the work that a GPU has queued."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
