"""Dense layers, dropout and attention on packed posts, each in the form that its device runs fastest."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, scaled_dot_product_attention

from study.members.neural.hardware import has_flash_attention
from study.members.transformer.packed.packing import Pack
from study.members.transformer.packed.products import prepared, product, product_dtype, stacked

Activation = Callable[[Tensor], Tensor]
Dense = Callable[..., Sequence[Tensor]]  # `dense`, or a `PreparedDense`
LEVELS = 2**16  # of a dropout draw


def dense(inputs: Tensor, *layers: Any, before: Activation | None = None) -> Sequence[Tensor]:
    """Return each layer(before(inputs)). The layers have one shape, and share a product in CPU training."""
    if inputs.is_cpu and torch.is_grad_enabled():
        parameters = [each for layer in layers for each in (layer.weight, layer.bias)]
        return _split_outputs(_Dense.apply(inputs, before, *parameters), len(layers))  # type: ignore[no-untyped-call]
    inputs = before(inputs) if before else inputs
    if inputs.is_cpu and isinstance(layers[0], nn.Linear) and product_dtype() == torch.float32:
        return [product(inputs, layer.weight, layer.bias) for layer in layers]
    return [layer(inputs) for layer in layers]


class PreparedDense:
    """A CPU version of `dense` for frozen layers, which stacks and reorders their weights once."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype, self._prepared = dtype, cache(partial(prepared, dtype))

    def __call__(self, inputs: Tensor, *layers: Any, before: Activation | None = None) -> Sequence[Tensor]:
        return _split_outputs(self._prepared(*layers)(before(inputs) if before else inputs), len(layers))


def _split_outputs(outputs: Tensor, layers: int) -> Sequence[Tensor]:
    return outputs.chunk(layers, 1) if layers > 1 else [outputs]  # a chunk's gradient is a copy


class _Dense(torch.autograd.Function):
    """A dense layer that recomputes its activation to save memory, and accumulates gradients in place."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, before: Activation | None, *parameters: Tensor) -> Tensor:
        dtype, context.before, context.weights = product_dtype(), before, parameters[::2]
        inputs, weight = inputs.to(dtype), stacked(context.weights, dtype)
        # Stacking float32 weights again costs less than the memory that their copy would hold.
        context.save_for_backward(inputs, None if dtype == torch.float32 else weight)
        return product(before(inputs) if before else inputs, weight, stacked(parameters[1::2], dtype))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), count = context.saved_tensors, len(context.weights)
        weight = stacked(context.weights, inputs.dtype) if weight is None else weight
        with torch.enable_grad():
            activated = inputs
            if context.before:
                activated = context.before(inputs := inputs.detach().requires_grad_())
        for own, found in zip(context.weights, product(gradient.T, activated.T).chunk(count), strict=True):
            own.grad = found.float() if own.grad is None else own.grad.add_(found)
        passed = product(gradient, weight.T) if context.needs_input_grad[0] else None
        if context.before and passed is not None:
            [passed] = torch.autograd.grad(activated, inputs, passed)
        return passed, None, *(each for bias in gradient.sum(0).chunk(count) for each in (None, bias))


def add_dropped(residual: Tensor, states: Tensor, chance: float) -> Tensor:
    """Return residual + dropout(states), possibly overwriting the states."""
    if not (chance or torch.is_grad_enabled()):
        return states.float().add_(residual)
    if not (chance and states.is_cpu):
        return residual + dropout(states, chance)
    kept, scale = _mask(states.numel(), chance)
    return torch.addcmul(residual, states, kept.view_as(states), value=scale)


def _mask(size: int, chance: float) -> tuple[Tensor, float]:
    """Return a dropout mask and its scale. Four draws per random word are ten times as fast as torch."""
    dropped = min(round(chance * LEVELS), LEVELS - 1)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(size // 4 + 1)
    kept = words.view(np.uint16)[:size] >= dropped
    return torch.from_numpy(kept.view(np.uint8)), LEVELS / (LEVELS - dropped)


def attend(query: Tensor, key: Tensor, value: Tensor, pack: Pack, chance: float) -> Tensor:
    """Run attention within each post, with dropout. All four tensors are (tokens, heads, head width)."""
    if has_flash_attention(query):
        # torch's public `varlen_attn` wraps this operator, but without dropout.
        keys, longest = pack.bounds, max(pack.lengths)
        queries = torch.arange(len(keys), dtype=keys.dtype, device=keys.device) if pack.firsts_only else keys
        return torch.ops.aten._flash_attention_forward(  # type: ignore[no-any-return]
            query, key, value, queries, keys, longest, longest, chance, False, False
        )[0]
    # In float32, since oneDNN would compile a bfloat16 kernel for every size of block.
    with torch.autocast(query.device.type, enabled=False):
        if query.is_cpu and not (chance or torch.is_grad_enabled()):
            return _attend_by_block(query, key, value, pack)
        parts = [each.float().transpose(0, 1) for each in (query, key, value)]
        if chance and query.is_cpu:
            return _Attention.apply(*parts, pack, chance)  # type: ignore[no-any-return, no-untyped-call]
        blocks = zip(*(pack.in_blocks(each[None]) for each in parts), pack.masks, strict=True)
        attended = [scaled_dot_product_attention(q, k, v, mask, chance) for q, k, v, mask in blocks]
        return _joined([block.squeeze(0) for block in attended])


def _attend_by_block(query: Tensor, key: Tensor, value: Tensor, pack: Pack) -> Tensor:
    """Run attention for inference, casting each block while it is in the processor's cache."""
    attended = torch.empty(query.shape, dtype=query.dtype)
    blocks = (pack.in_blocks(each.transpose(0, 1)[None]) for each in (query, key, value, attended))
    for q, k, v, place, mask in zip(*blocks, pack.masks, strict=True):
        place.copy_(scaled_dot_product_attention(q.float(), k.float(), v.float(), mask))
    return attended


class _Attention(torch.autograd.Function):
    """Attention with dropout on a CPU, where torch has no fused form and autograd copies each block twice."""

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, pack: Pack, chance: float) -> Tensor:
        weights = [
            torch.baddbmm(mask, q, k.mT, alpha=q.shape[-1] ** -0.5).softmax(-1)
            for q, k, mask in zip(pack.in_blocks(query), pack.in_blocks(key), pack.masks, strict=True)
        ]
        kept, context.scale = _mask(sum(sizes := [each.numel() for each in weights]), chance)
        thinned = [each * part.view_as(each) for each, part in zip(weights, kept.split(sizes), strict=True)]
        context.pack = pack
        context.save_for_backward(query, key, value, *weights, *thinned)
        return _joined(list(map(torch.bmm, thinned, pack.in_blocks(value)))).mul_(context.scale)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, *saved = context.saved_tensors
        parts = map(context.pack.in_blocks, (query, key, value, gradient.transpose(0, 1)))
        half, found = len(saved) // 2, []
        for q, k, v, g, weights, thinned in zip(*parts, saved[:half], saved[half:], strict=True):
            scores = torch.bmm(g, v.mT).mul_(thinned)  # and then the softmax's own gradient
            scores.addcmul_(weights, scores.sum(-1, keepdim=True), value=-1)
            found.append((torch.bmm(scores, k), torch.bmm(scores.mT, q), torch.bmm(thinned.mT, g)))
        scales = context.scale * np.array([query.shape[-1] ** -0.5] * 2 + [1])
        by_input = zip(zip(*found, strict=True), scales, strict=True)
        return *(_joined(blocks).mul_(scale).transpose(0, 1) for blocks, scale in by_input), None, None


def _joined(blocks: Sequence[Tensor]) -> Tensor:
    """Join blocks of (heads, block, head width) into (tokens, heads, head width)."""
    return torch.cat([block.transpose(0, 1) for block in blocks])
