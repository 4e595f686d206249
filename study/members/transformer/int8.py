"""Dense layers with 8-bit weights and inputs, for serving."""

import torch
from torch import Tensor, nn

INT8_MAX = 127


class Int8Linear(nn.Module):
    """A dense layer in int8. Each weight row and token has its own scale, so batching changes no output."""

    codes: Tensor
    scales: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        codes, scales = quantize_rows(layer.weight.data)
        self.codes, self.scales = nn.Buffer(codes), nn.Buffer(scales.squeeze(1))
        self.bias = nn.Parameter(torch.zeros(len(codes))) if layer.bias is None else layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        codes, scales = quantize_rows(inputs.flatten(0, -2))
        if inputs.is_cpu and torch.cpu.get_capabilities().get("avx512_vnni"):
            products = torch._int_mm(codes, self.codes.T).float()
        else:  # the same numbers, where torch has no fast integer product
            products = codes.float() @ self.codes.T.float()
        return products.mul_(scales).mul_(self.scales).add_(self.bias).view(*inputs.shape[:-1], -1)


def quantize_rows(rows: Tensor, top: int = INT8_MAX) -> tuple[Tensor, Tensor]:
    """Return the rows as integers from -top to top, and each row's scale. ONNX weights use this too."""
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    scales = largest.clamp_min(1e-12) / top
    return (rows / scales).round_().to(torch.int8), scales


def quantize(module: nn.Module) -> None:
    """Replace a module's dense layers with int8 ones, except the pooler and the head, which cost nothing."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child))
        elif name not in ("pooler", "head"):
            quantize(child)


def is_quantized(module: nn.Module) -> bool:
    return any(isinstance(each, Int8Linear) for each in module.modules())
