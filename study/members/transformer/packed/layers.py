"""BERT's layers on packed posts, using the weights of transformers' own modules."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import PreTrainedConfig

from study.members.neural.hardware import prefers_onednn
from study.members.transformer.architectures import layers_of, parts_of
from study.members.transformer.packed.kernels import Dense, add_dropped, attend, dense
from study.members.transformer.packed.packing import BLOCK, Pack, can_pack, embed
from study.members.transformer.packed.products import FEW

ACTIVATION_BYTES = 950_000_000  # that one pass may keep for its gradients, on a CPU
TOKEN_MULTIPLE = 32  # tokens; oneDNN compiles and keeps a kernel for every number of them that it sees


def run_layers(
    layers: Sequence[Any], config: PreTrainedConfig, states: Tensor, lengths: list[int], firsts_only: bool
) -> Tensor:
    """Return the last states (tokens, width), or only each post's first, which skips most of a layer."""
    rows = len(lengths) if firsts_only else len(states)
    states, lengths = _pad_to_multiple(states, lengths)
    pack, last = Pack(lengths, states.device), Pack(lengths, states.device, firsts_only)
    for layer in layers:
        states = _run_layer(layer, config, states, last if layer is layers[-1] else pack, dense)
    return states if len(states) == rows else states[:rows]  # a slice's gradient is a copy


def every_layer(encoder: Any, posts: list[list[int]], dense: Dense) -> Iterator[Tensor]:
    """Yield the states (tokens, width) after each layer."""
    lengths = [len(post) for post in posts]
    states, with_filler = _pad_to_multiple(embed(encoder, posts), lengths)
    pack = Pack(with_filler, states.device)
    if encoder.config.model_type == "mpnet":
        # Its attention has a bias for each distance, so one table serves wherever in its block a post lies.
        table = encoder.encoder.compute_position_bias(torch.empty(1, max(map(len, pack.masks))))
        pack.masks = [mask + table[..., : len(mask), : len(mask)] for mask in pack.masks]
    for layer in layers_of(encoder):
        states = _run_layer(layer, encoder.config, states, pack, dense)
        yield states[: sum(lengths)]


def _pad_to_multiple(states: Tensor, lengths: list[int]) -> tuple[Tensor, list[int]]:
    """Append a dummy post that rounds the number of tokens up, where oneDNN does the multiplying."""
    rounds = torch.is_autocast_enabled("cpu") or (len(states) >= FEW and prefers_onednn(torch.float32))
    if states.is_cpu and rounds and (filler := -len(states) % TOKEN_MULTIPLE):
        return pad(states, (0, 0, 0, filler)), [*lengths, filler]
    return states, lengths


def _run_layer(layer: Any, config: PreTrainedConfig, states: Tensor, pack: Pack, dense: Dense) -> Tensor:
    parts = parts_of(layer, config)
    in_attention = config.attention_probs_dropout_prob if layer.training else 0
    after_dense = config.hidden_dropout_prob if layer.training else 0
    if pack.firsts_only:
        key, value = dense(states, parts.key, parts.value)
        states = states.index_select(0, pack.bounds[:-1])
        [query] = dense(states, parts.query)
    else:
        key, value, query = dense(states, parts.key, parts.value, parts.query)
    query, key, value = (each.unflatten(1, (config.num_attention_heads, -1)) for each in (query, key, value))
    [attended] = dense(attend(query, key, value, pack, in_attention).flatten(1), parts.out_proj)
    states = parts.first_norm(add_dropped(states, attended, after_dense))
    [hidden] = dense(states, parts.up_proj)
    [output] = dense(hidden, parts.down_proj, before=layer.intermediate.intermediate_act_fn)
    return parts.last_norm(add_dropped(states, output, after_dense))  # type: ignore[no-any-return]


def tokens_in_memory(config: PreTrainedConfig, layers: int, lengths: list[int]) -> int:
    """Return how many tokens' activations fit in `ACTIVATION_BYTES`, for layers of BERT's proportions."""
    neighbours = sum(length * max(length, BLOCK) for length in lengths) / sum(lengths)
    widths = 13 if can_pack(config) else 24  # the stock model keeps more
    per_layer = 4 * (widths * config.hidden_size + 2 * getattr(config, "num_attention_heads", 0) * neighbours)
    return int(ACTIVATION_BYTES // (max(layers, 1) * per_layer))
