"""Dense layers, dropout and attention on packed posts, each in the form that its device runs fastest."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, linear, scaled_dot_product_attention

from study.members.hardware import has_flash_attention
from study.members.packing import Pack

LEVELS = 2**16  # of a dropout draw


def dense(layer: nn.Module, inputs: Tensor) -> Tensor:
    if inputs.is_cpu and torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu"):
        return _Dense.apply(inputs, layer.weight, layer.bias)  # type: ignore[no-any-return]
    return layer(inputs)  # type: ignore[no-any-return]


class _Dense(torch.autograd.Function):
    """It adds to the weight's gradient within the product, so a batch's later passes cost no more."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, None, Tensor]:
        inputs, weight = context.saved_tensors
        if weight.grad is None:
            weight.grad = gradient.T @ inputs
        else:
            weight.grad.addmm_(gradient.T, inputs)
        return gradient @ weight if context.needs_input_grad[0] else None, None, gradient.sum(0)


def add_dropped(residual: Tensor, states: Tensor, chance: float) -> Tensor:
    """residual + dropout(states)"""
    if not (chance and states.is_cpu):
        return residual + dropout(states, chance)
    kept, scale = _mask(states, chance)
    return torch.addcmul(residual, states, kept, value=scale)


def _mask(like: Tensor, chance: float) -> tuple[Tensor, float]:
    """What stays, and its scale. Four draws come from each random word: ten times as fast as torch's own."""
    dropped = min(round(chance * LEVELS), LEVELS - 1)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(like.numel() // 4 + 1)
    kept = words.view(np.uint16)[: like.numel()] >= dropped
    return torch.from_numpy(kept.view(np.uint8)).view(like.shape), LEVELS / (LEVELS - dropped)


def attend(query: Tensor, key: Tensor, value: Tensor, pack: Pack, chance: float) -> Tensor:
    """Each post's attention to itself, with dropout. All four tensors are (tokens, heads, head width)."""
    if has_flash_attention(query):
        # torch's public `varlen_attn` wraps this operator, but without dropout.
        bounds, longest = pack.bounds, max(pack.lengths)
        return torch.ops.aten._flash_attention_forward(  # type: ignore[no-any-return]
            query, key, value, bounds, bounds, longest, longest, chance, False, False
        )[0]
    sizes = [len(mask) for mask in pack.blocks]
    # In float32, since oneDNN would compile a bfloat16 kernel for every size of block.
    with torch.autocast(query.device.type, enabled=False):
        parts = (
            [block.transpose(0, 1) for block in each.float().split(sizes)] for each in (query, key, value)
        )
        blocks = zip(*parts, pack.blocks, strict=True)
        return torch.cat([_attend_block(*block, chance).transpose(0, 1) for block in blocks])  # type: ignore[call-arg]


def _attend_block(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, chance: float) -> Tensor:
    """(heads, tokens, head width)"""
    if not (chance and query.is_cpu):
        return scaled_dot_product_attention(query[None], key[None], value[None], mask, chance).squeeze(0)
    weights = torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1)
    kept, scale = _mask(weights, chance)
    return torch.bmm(weights * kept, value) * scale
