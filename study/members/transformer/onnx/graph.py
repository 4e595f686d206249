"""Writing an ONNX graph node by node, with its weights in a file that the runtime maps into memory."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from study.members.transformer.int8 import INT8_MAX, quantize_rows
from study.members.transformer.onnx.stages import GRAPH, WEIGHTS

PAGE = 4096  # bytes; a smaller array lies in the graph itself
OPSETS = {"": 18, "com.microsoft": 1}
INPUT_ZERO = 128
WEIGHT_MAX = 63  # without VNNI, pairs of products are summed in 16 bits, which 2 * 255 * 127 would overflow


class Graph:
    """An ONNX graph being built. Values go by name, and an array or tensor in place of one is a constant."""

    def __init__(self, int8: bool) -> None:
        self.int8 = int8
        self._nodes: list[Any] = []
        self._arrays: dict[str, NDArray[Any]] = {}
        self._inputs: dict[str, Any] = {}
        self._outputs: list[Any] = []
        self._quantized: dict[str, tuple[str, str]] = {}

    def input(self, name: str, kind: int, shape: Sequence[str | int]) -> str:
        self._inputs[name] = helper.make_tensor_value_info(name, kind, shape)
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        domain, _, kind = operator.rpartition(":")
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], domain=domain, **attributes))
        return name

    def rows(self, table: Tensor, numbers: str) -> str:
        """Look up rows of a large table, which is quantized in an int8 graph."""
        if not self.int8:
            return self.node("Gather", table, numbers)
        codes, scales = quantize_rows(table, INT8_MAX)
        found = self.node("Cast", self.node("Gather", codes, numbers), to=TensorProto.FLOAT)
        return self.node("Mul", found, self.node("Gather", scales, numbers))

    def product(self, states: str, weight: Tensor) -> str:
        """Multiply by a weight of (outputs, inputs). The bias is left to the next operator."""
        if not self.int8:
            return self.node("MatMul", states, weight.T)
        (inputs, largest), (codes, scales) = self._quantize_tokens(states), quantize_rows(weight, WEIGHT_MAX)
        operands = inputs, codes.T, largest, scales.ravel() / INT8_MAX, np.uint8(INPUT_ZERO)
        return self.node("com.microsoft:MatMulIntegerToFloat", *operands)

    def _quantize_tokens(self, states: str) -> tuple[str, str]:
        """Quantize each token with its own scale, so that a post's output doesn't depend on its batch."""
        if states not in self._quantized:
            largest = self.node("ReduceMax", self.node("Abs", states), [-1])
            # A token of zeros gets any codes, which its scale of zero cancels.
            scaled = self.node("Mul", states, self.node("Reciprocal", largest))
            codes = self.node("QuantizeLinear", scaled, np.float32(1 / INT8_MAX), np.uint8(INPUT_ZERO))
            self._quantized[states] = codes, largest
        return self._quantized[states]

    def _constant(self, value: Any) -> str:
        name = f"c{len(self._arrays)}"
        self._arrays[name] = np.asarray(value.detach() if isinstance(value, Tensor) else value)
        return name

    def save(self, parent: Path) -> str:
        """Write a folder named for its content, so equal graphs are stored and run once. Return the name."""
        (folder := parent / "unnamed").mkdir(parents=True)
        content, tensors = hashlib.sha256(), []
        with (folder / WEIGHTS).open("wb") as file:
            for name, array in self._arrays.items():
                if array.nbytes < PAGE:
                    tensors.append(numpy_helper.from_array(array, name))
                    continue
                tensors.append(_external(name, array, file.tell()))
                content.update(data := np.ascontiguousarray(array).data)
                file.writelines([data, bytes(-array.nbytes % PAGE)])
        graph = helper.make_graph(self._nodes, "stage", list(self._inputs.values()), self._outputs, tensors)
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        content.update(model)
        (folder / GRAPH).write_bytes(model)
        (named := parent / content.hexdigest()[:16]).mkdir(exist_ok=True)
        for written in folder.iterdir():
            written.replace(named / written.name)
        folder.rmdir()
        return named.name


def _external(name: str, array: NDArray[Any], offset: int) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": WEIGHTS, "offset": offset, "length": array.nbytes}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor
