"""Early stopping, with the best checkpoint kept in memory."""

import math

from torch import Tensor, nn


class EarlyStopping:
    """Stops after `patience` evaluations in a row without progress. With no patience it does nothing."""

    def __init__(self, network: nn.Module, patience: int | None, min_gain: float = 0.0) -> None:
        self.network, self.patience, self.min_gain = network, patience, min_gain
        self.best = self.last_progress = -math.inf
        self.stalled = 0
        self.best_step: int | None = None
        self.checkpoint: dict[str, Tensor] = {}

    def is_over(self, step: int, score: float, counts: bool = True) -> bool:
        if self.patience is None:
            return False
        if score > self.best:
            self.best, self.best_step = score, step
            self.checkpoint.clear()  # first, so that there are never two in memory
            self.checkpoint |= {name: value.clone() for name, value in self.network.state_dict().items()}
        if score > self.last_progress + self.min_gain:
            self.last_progress, self.stalled = score, 0
        elif counts:
            self.stalled += 1
        return self.stalled >= self.patience

    def restore(self) -> int | None:
        """Go back to the best checkpoint, if there is one, and return its step."""
        if self.checkpoint:
            self.network.load_state_dict(self.checkpoint)
        return self.best_step
