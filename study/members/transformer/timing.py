"""How long a device takes to train one of an encoder's layers, from a moment of training blank ones."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from threading import Barrier

import torch
from torch import nn
from transformers import BertConfig
from transformers.models.bert.modeling_bert import BertLayer

from study.members.costs import PASSES_A_STEP, LayerTime
from study.members.neural.hardware import fast_dtype, pick_device
from study.members.transformer.packed.layers import run_layers

TOKENS = 480  # of a batch
WEIGHTS, MOST_LAYERS = 6_000_000, 3  # which the processor's cache can't hold, as it can't an encoder's
SECONDS = 0.6
GPU_LAYERS, ANSWERED_TOKENS = 6, 2048  # that are timed, and in a pass that answers posts


def layer_time(width: int, length: int, workers: int, threads: int) -> LayerTime:
    """Time a layer on a CPU with all the workers training at once, since cores slow each other down."""
    usual, timed = torch.get_num_threads(), partial(_timed, width, length, threads, Barrier(workers))
    with ThreadPoolExecutor(workers) as pool:
        found = [each.result() for each in [pool.submit(timed) for _ in range(workers)]]
    torch.set_num_threads(usual)
    return LayerTime(*map(fmean, zip(*found, strict=True)))


def gpu_layer_time(width: int, length: int, device: str, sharing: int) -> LayerTime:
    """Time whole steps, since at these sizes a GPU mostly waits for the host to launch its kernels."""
    where, ready = pick_device(device), Barrier(1)
    small = _steps(width, length, TOKENS, GPU_LAYERS, where, ready)
    large = _steps(width, length, ANSWERED_TOKENS, GPU_LAYERS, where, ready)
    launching = PASSES_A_STEP * TOKENS * max(small.token - large.token, 0)
    return LayerTime(large.token * sharing, small.update + launching)


def _timed(width: int, length: int, threads: int, ready: Barrier) -> LayerTime:
    torch.set_num_threads(threads)
    count = min(math.ceil(WEIGHTS / (12 * width**2)), MOST_LAYERS)
    return _steps(width, length, TOKENS, count, torch.device("cpu"), ready)


def _steps(
    width: int, length: int, tokens: int, count: int, device: torch.device, ready: Barrier
) -> LayerTime:
    """Train so many layers on batches of about so many tokens."""
    config, dtype = BertConfig(), fast_dtype(device)
    heads = math.gcd(width, 12)
    config.update({"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": heads})
    layers = nn.ModuleList(BertLayer(config) for _ in range(count)).to(device)
    optimizer = torch.optim.AdamW(layers.parameters(), 0.0, fused=True)
    lengths, is_reduced = [length] * max(tokens // length, 1), dtype != torch.float32
    states = torch.randn(sum(lengths), width, requires_grad=True, device=device)

    def now() -> float:
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        return time.perf_counter()

    def step() -> tuple[float, float]:
        started = now()
        with torch.autocast(device.type, dtype if is_reduced else None, enabled=is_reduced):
            last = run_layers(list(layers), config, states, lengths, firsts_only=False)
        last.backward(states.detach())
        passed = now()
        optimizer.step()
        optimizer.zero_grad()
        return passed - started, now() - passed

    try:
        step()  # which compiles the kernels
    finally:
        ready.wait()
    steps = [step()]
    while sum(map(sum, steps)) < SECONDS:
        steps.append(step())
    passing, updating = (fmean(each) / count for each in zip(*steps, strict=True))
    return LayerTime(passing / len(states) / PASSES_A_STEP, updating)
