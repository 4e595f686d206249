"""Which device a network runs on, and in which precision."""

import torch

from study.errors import UserError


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


def has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
