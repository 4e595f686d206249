"""Clocks, the machine's name, and fresh processes, in which no contender inherits another's caches."""

import platform
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any, TypeVar

import torch

from study.members.neural.hardware import fast_dtype

T = TypeVar("T")


def now() -> float:
    """Seconds, once any GPU has done all that it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def run_in_subprocess(function: Callable[..., T], *arguments: Any) -> T:
    return together(1, function, *arguments)[0]


def together(processes: int, function: Callable[..., T], *arguments: Any) -> list[T]:
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return [each.result() for each in [pool.submit(function, *arguments) for _ in range(processes)]]


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.4g} ({min(values):.4g} to {max(values):.4g} in {len(values)})"


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{processor()}, {torch.get_num_threads()} threads"


def processor() -> str:
    return str(torch.cpu.get_capabilities().get("cpu_name", platform.processor()))


def precision() -> str:
    """The one that our own members use on this processor."""
    return str(fast_dtype(torch.device("cpu"))).removeprefix("torch.")


def machine() -> dict[str, str]:
    return {"processor": processor(), "precision": precision()}
