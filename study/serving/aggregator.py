"""A fitted aggregator's answers, from numpy alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from study.core.metrics import Floats
from study.ensembles.combiner import softmax
from study.members.neural.dense import DenseStack


class SavedAggregator(DenseStack):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "weights.safetensors", "relu")

    def predict(self, features: Sequence[Floats]) -> Floats:
        return softmax(self.logits(np.hstack(features)))
