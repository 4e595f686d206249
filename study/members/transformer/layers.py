"""BERT's layers on packed posts, using the stock modules' own weights."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import PreTrainedConfig

from study.members.neural.hardware import prefers_onednn
from study.members.transformer.kernels import add_dropped, attend, dense, side_by_side
from study.members.transformer.packing import BLOCK, Pack, can_pack
from study.members.transformer.products import FEW

ACTIVATION_BYTES = 950_000_000  # that one pass may keep for its gradients, on a CPU
ROUND = 32  # tokens; oneDNN compiles and keeps a kernel for every number of them that it sees


def run_layers(layers: Sequence[Any], states: Tensor, lengths: list[int], firsts_only: bool) -> Tensor:
    """The last states as (tokens, width), or only each post's first, which spares most of the last layer."""
    rows = len(lengths) if firsts_only else len(states)
    states, lengths = filled(states, lengths)
    pack, last = Pack(lengths, states.device), Pack(lengths, states.device, firsts_only)
    for layer in layers:
        states = _run_layer(layer, states, last if layer is layers[-1] else pack)
    return states if len(states) == rows else states[:rows]  # a slice's gradient is a copy


def filled(states: Tensor, lengths: list[int]) -> tuple[Tensor, list[int]]:
    """Where oneDNN multiplies, one more post rounds the number of tokens up."""
    rounds = torch.is_autocast_enabled("cpu") or (len(states) >= FEW and prefers_onednn(torch.float32))
    if states.is_cpu and rounds and (filler := -len(states) % ROUND):
        return pad(states, (0, 0, 0, filler)), [*lengths, filler]
    return states, lengths


def _run_layer(layer: Any, states: Tensor, pack: Pack) -> Tensor:
    attention, heads = layer.attention.self, (layer.attention.self.num_attention_heads, -1)
    if pack.firsts_only:
        key, value = side_by_side([attention.key, attention.value], states)
        query = dense(attention.query, states := states.index_select(0, pack.bounds[:-1]))
    else:
        key, value, query = side_by_side([attention.key, attention.value, attention.query], states)
    query, key, value = (each.unflatten(1, heads) for each in (query, key, value))
    attended = attend(query, key, value, pack, attention.dropout.p * layer.training).flatten(1)
    states = _merge(layer.attention.output, states, dense(layer.attention.output.dense, attended))
    widened = dense(layer.intermediate.dense, states)
    return _merge(
        layer.output, states, dense(layer.output.dense, widened, layer.intermediate.intermediate_act_fn)
    )


def _merge(output: Any, residual: Tensor, states: Tensor) -> Tensor:
    summed = add_dropped(residual, states, output.dropout.p * output.training)
    return output.LayerNorm(summed)  # type: ignore[no-any-return]


def tokens_in_memory(config: PreTrainedConfig, layers: int, lengths: list[int]) -> int:
    """How many tokens' activations fit in `ACTIVATION_BYTES`, for layers of the usual proportions."""
    neighbours = sum(length * max(length, BLOCK) for length in lengths) / sum(lengths)
    widths = 13 if can_pack(config) else 24  # the stock model keeps more
    per_layer = 4 * (widths * config.hidden_size + 2 * getattr(config, "num_attention_heads", 0) * neighbours)
    return int(ACTIVATION_BYTES // (max(layers, 1) * per_layer))
