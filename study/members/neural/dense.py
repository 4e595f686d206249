"""A small stack of dense layers in numpy: a member's head, or an aggregator."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from study.core.metrics import Floats


class DenseStack:
    def __init__(self, file: Path, activation: str) -> None:
        arrays, self._activation = load_file(file), activation
        numbers = sorted({int(name.partition(".")[0]) for name in arrays})
        self._layers = [(arrays[f"{number}.weight"], arrays[f"{number}.bias"]) for number in numbers]

    def logits(self, rows: Floats) -> Floats:
        for number, (weight, bias) in enumerate(self._layers):
            if number:
                rows = np.tanh(rows) if self._activation == "tanh" else np.maximum(rows, 0)
            rows = rows @ weight.T + bias
        return rows
