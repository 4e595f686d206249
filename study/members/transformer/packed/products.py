"""A dense layer's matrix product on a CPU, by whichever library is faster there."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from study.members.neural.hardware import prefers_onednn

FEW = 128  # rows, below which oneDNN's reordering of the weights costs more than its kernel gains


def product_dtype() -> torch.dtype:
    return torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return inputs @ weight.T + bias, with no gradient."""
    # In bfloat16 `linear` calls oneDNN too: it copies the bias to every row, but not a transposed input.
    suits = min(inputs.shape) >= FEW and (inputs.dtype == torch.float32 or inputs.is_contiguous())
    if weight.is_mkldnn or (suits and prefers_onednn(inputs.dtype)):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")  # type: ignore[no-any-return]
    return linear(inputs, weight, bias)


def stacked(parts: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    """Concatenate several layers' weights or biases, reading each once as it is cast into place."""
    if len(parts) == 1:
        return parts[0].detach().to(dtype)
    whole = torch.empty(sum(map(len, parts)), *parts[0].shape[1:], dtype=dtype)
    for place, part in zip(whole.split([len(part) for part in parts]), parts, strict=True):
        place.copy_(part.detach())
    return whole


def prepared(dtype: torch.dtype, *layers: nn.Linear) -> Callable[[Tensor], Tensor]:
    """Return frozen layers as one function, with their weights in the order that the kernel reads."""
    weight = stacked([layer.weight for layer in layers], dtype)
    if prefers_onednn(dtype):
        weight = torch.ops.mkldnn._reorder_linear_weight(weight)
    bias = stacked([layer.bias for layer in layers], dtype)
    return lambda inputs: product(inputs.to(dtype), weight, bias)
