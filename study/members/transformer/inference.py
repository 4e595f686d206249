"""An encoder that never trains, on packed posts on a CPU. Its weights are made ready once."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from study.members.transformer import int8, packing
from study.members.transformer.layers import filled
from study.members.transformer.products import prepared


def can_prepare(encoder: Any) -> bool:
    is_known = packing.can_pack(encoder.config) or encoder.config.model_type == "mpnet"
    return is_known and encoder.device.type == "cpu" and not int8.is_quantized(encoder)


class Prepared:
    """MPNet is BERT under other names, plus a bias in attention for each distance between two tokens."""

    def __init__(self, encoder: Any, dtype: torch.dtype) -> None:
        self.encoder, self.dtype = encoder, dtype
        self.layers = [_Layer(layer, dtype) for layer in encoder.encoder.layer]

    def every_layer(self, posts: list[list[int]]) -> Iterator[Tensor]:
        """The states after each layer, as (tokens, width)."""
        lengths = [len(post) for post in posts]
        states, with_filler = filled(packing.embed(self.encoder, posts), lengths)
        masks = packing.Pack(with_filler, states.device).masks
        if self.encoder.config.model_type == "mpnet":
            # Only distances count, so one table serves wherever in its block a post lies.
            table = self.encoder.encoder.compute_position_bias(torch.empty(1, max(map(len, masks))))
            masks = [mask + table[..., : len(mask), : len(mask)] for mask in masks]
        for layer in self.layers:
            with torch.autocast("cpu", enabled=False):
                states = layer(states, masks, self.encoder.config.num_attention_heads)
            yield states[: sum(lengths)]


class _Layer:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        if own := getattr(layer.attention, "attn", None):
            parts, mix, self.first_norm = (own.q, own.k, own.v), own.o, layer.attention.LayerNorm
        else:
            own, output = layer.attention.self, layer.attention.output
            parts, mix, self.first_norm = (own.query, own.key, own.value), output.dense, output.LayerNorm
        self.project, self.mix = prepared(dtype, *parts), prepared(dtype, mix)
        self.widen, self.narrow = (prepared(dtype, each.dense) for each in (layer.intermediate, layer.output))
        self.activation, self.last_norm = layer.intermediate.intermediate_act_fn, layer.output.LayerNorm

    def __call__(self, states: Tensor, masks: list[Tensor], heads: int) -> Tensor:
        projected = self.project(states).unflatten(1, (3, 1, heads, -1))
        attended, sizes = torch.empty(states.shape, dtype=projected.dtype), [mask.shape[-1] for mask in masks]
        for block, place, mask in zip(projected.split(sizes), attended.split(sizes), masks, strict=True):
            query, key, value = block.float().movedim(0, -2)  # each (1, heads, block, head width)
            found = scaled_dot_product_attention(query, key, value, mask)
            place.copy_(found[0].transpose(0, 1).flatten(1))
        states = self.first_norm(self.mix(attended).float().add_(states))
        return self.last_norm(self.narrow(self.activation(self.widen(states))).float().add_(states))  # type: ignore[no-any-return]
