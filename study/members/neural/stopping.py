"""Early stopping. The best checkpoint waits in a temporary file, or on the accelerator if there is one."""

import math
from tempfile import TemporaryFile
from weakref import finalize

import torch
from torch import Tensor, nn


class EarlyStopping:
    """Stops after `patience` evaluations in a row without progress. With no patience it does nothing."""

    def __init__(self, network: nn.Module, patience: int | None, min_gain: float = 0.0) -> None:
        self.network, self.patience, self.min_gain = network, patience, min_gain
        self.best = self.last_progress = -math.inf
        self.stalled = 0
        self.best_step: int | None = None
        self.checkpoint: dict[str, Tensor] = {}
        self.file = TemporaryFile()  # noqa: SIM115  (it has no name, so not even a kill leaves it behind)
        finalize(self, self.file.close)

    def is_over(self, step: int, score: float, counts: bool = True) -> bool:
        if self.patience is None:
            return False
        if score > self.best:
            self.best, self.best_step = score, step
            self._keep(self.network.state_dict())
        if score > self.last_progress + self.min_gain:
            self.last_progress, self.stalled = score, 0
        elif counts:
            self.stalled += 1
        return self.stalled >= self.patience

    def _keep(self, weights: dict[str, Tensor]) -> None:
        if next(self.network.parameters()).is_cpu:
            self.file.seek(0)
            torch.save(weights, self.file)
            self.file.truncate()
        else:
            self.checkpoint = {name: value.clone() for name, value in weights.items()}

    def restore(self) -> int | None:
        """Go back to the best checkpoint, if there is one, and return its step."""
        if self.best_step is not None:
            self.file.seek(0)
            self.network.load_state_dict(self.checkpoint or torch.load(self.file, weights_only=True))
        return self.best_step
