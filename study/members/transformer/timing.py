"""How long a CPU takes to train one of an encoder's layers, from a moment of training blank ones."""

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
from study.members.neural.hardware import fast_dtype
from study.members.transformer.layers import run_layers

TOKENS = 480  # of a batch
WEIGHTS, MOST_LAYERS = 6_000_000, 3  # which the processor's cache can't hold, as it can't an encoder's
SECONDS = 0.6


def layer_time(width: int, length: int, workers: int, threads: int) -> LayerTime:
    """On posts of this many tokens. The workers all train at once, since cores slow each other down."""
    usual, timed = torch.get_num_threads(), partial(_timed, width, length, threads, Barrier(workers))
    with ThreadPoolExecutor(workers) as pool:
        found = [each.result() for each in [pool.submit(timed) for _ in range(workers)]]
    torch.set_num_threads(usual)
    return LayerTime(*map(fmean, zip(*found, strict=True)))


def _timed(width: int, length: int, threads: int, ready: Barrier) -> LayerTime:
    torch.set_num_threads(threads)
    config, dtype = BertConfig(), fast_dtype(torch.device("cpu"))
    config.update(
        {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": math.gcd(width, 12)}
    )
    count = min(math.ceil(WEIGHTS / (12 * width**2)), MOST_LAYERS)
    layers = nn.ModuleList(BertLayer(config) for _ in range(count))
    optimizer, lengths = (
        torch.optim.AdamW(layers.parameters(), 0.0, fused=True),
        [length] * max(TOKENS // length, 1),
    )
    states = torch.randn(sum(lengths), width, requires_grad=True)

    def step() -> tuple[float, float]:
        started = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
            last = run_layers(list(layers), config, states, lengths, firsts_only=False)
        last.backward(states.detach())
        passed = time.perf_counter()
        optimizer.step()
        optimizer.zero_grad()
        return passed - started, time.perf_counter() - passed

    try:
        step()  # which compiles the kernels
    finally:
        ready.wait()
    steps = [step()]
    while sum(map(sum, steps)) < SECONDS:
        steps.append(step())
    passing, updating = (fmean(each) / count for each in zip(*steps, strict=True))
    return LayerTime(passing / len(states) / PASSES_A_STEP, updating)
