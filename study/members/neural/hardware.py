"""Which device a network runs on, and in which precision."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import compress
from typing import Any

import torch

from study.core.errors import UserError

PROBE = "import sys, torch; ones = torch.ones(8, 8, device=sys.argv[1]); (ones @ ones).sum().item()"


def pick_device(wanted: str) -> torch.device:
    """Return the named device. `auto` skips MPS, which keeps a graph for every shape of batch."""
    if wanted == "auto":
        return torch.device([*usable_gpus(), "cpu"][0].removesuffix(":0"))
    present = ["cuda", *_listed_gpus(), "cpu"] if torch.cuda.is_available() else ["cpu"]
    if torch.backends.mps.is_available():
        present.append("mps")
    if wanted not in present:
        raise UserError(
            f'launcher.device: there is no "{wanted}" here. Choose from: auto, {", ".join(present)}.'
        )
    return torch.device(wanted)


def usable_gpus() -> list[str]:
    """Return the GPUs that work. A listed one may be full, taken, or too old for this build of torch."""
    listed = _listed_gpus()
    with ThreadPoolExecutor() as pool:
        return list(compress(listed, pool.map(_computes, listed)))


def _listed_gpus() -> list[str]:
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [f"cuda:{index}" for index in range(cards)]


@cache
def _computes(device: str) -> bool:
    """Try the device in a subprocess, since this process would hold its memory until it ends."""
    probe = subprocess.run([sys.executable, "-P", "-c", PROBE, device], capture_output=True, errors="replace")
    if probe.returncode:
        errors = [line for line in probe.stderr.splitlines() if "Error:" in line]
        cause = errors[0] if errors else f"exit status {probe.returncode}"
        warnings.warn(f"{device} is left out, because it can't be used: {cause}", stacklevel=1)
    return not probe.returncode


def fast_dtype(device: torch.device) -> torch.dtype:
    """Return the narrowest type that the device multiplies natively. Emulation is slower than float32."""
    if device.type == "cuda":
        generation = _generation(device)
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    features = torch.cpu.get_capabilities()
    native = device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def device_and_dtype(wanted: str, family: Any) -> tuple[torch.device, torch.dtype]:
    """Return where a frozen family's encoder runs, and the type of its matrix products."""
    if family.int8:
        return torch.device("cpu"), torch.int8
    device = pick_device(wanted)
    return device, fast_dtype(device) if family.precision == "auto" else torch.float32


@cache
def prefers_onednn(dtype: torch.dtype) -> bool:
    """Return whether oneDNN multiplies faster on this CPU, by its features, as a timing would not repeat.

    In float32 torch calls MKL, which uses AVX-512 only on Intel's processors. Of the others, those that have
    AVX-512 are AMD's, which alone report SSE4a.
    """
    features = torch.cpu.get_capabilities()
    needed = {torch.float32: ("avx512_f", "sse4a"), torch.bfloat16: ("avx512_bf16",)}.get(dtype)
    return bool(needed and torch.backends.mkldnn.is_available() and all(map(features.get, needed)))


def has_flash_attention(query: torch.Tensor) -> bool:
    suits = query.is_cuda and query.dtype != torch.float32 and query.shape[-1] in range(8, 129, 8)
    return suits and _generation(query.device) >= 8 and torch.backends.cuda.is_flash_attention_available()


@cache
def _generation(device: torch.device) -> int:
    return torch.cuda.get_device_capability(device)[0]


def to_device(values: Any, device: torch.device) -> torch.Tensor:
    """Copy values to the device without blocking, which would wait for all of a GPU's queued work."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
