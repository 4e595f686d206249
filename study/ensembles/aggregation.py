"""Feature aggregation: a small network over the concatenated, frozen features of several members."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy

from study.core.metrics import Floats, Ints, Metric, score
from study.core.soft_targets import SoftTargets
from study.ensembles.settings import Aggregation
from study.members.neural.network import dense_stack
from study.members.neural.stopping import EarlyStopping
from study.members.neural.training import batches
from study.members.rows import Log, Seeds

Features = Sequence[Floats]  # for each family, (rows, width); the widths may differ


class Aggregator:
    def __init__(self, settings: Aggregation, width: int, classes: int) -> None:
        self.settings = settings
        self.network = dense_stack([width, *settings.hidden, classes], torch.nn.ReLU, settings.dropout)

    @classmethod
    def fit(
        cls,
        settings: Aggregation,
        train: tuple[Features, SoftTargets],
        dev: tuple[Features, Ints],
        classes: int,
        metric: Metric,
        seeds: Seeds,
        log: Log = lambda epoch, metrics: None,
    ) -> Self:
        """Fit on the training rows. Dev only says when to stop."""
        features, soft = _joined(train[0]), train[1]
        targets = torch.tensor(soft.answers if soft.shares is None else soft.shares)
        weights = torch.tensor(soft.importance(settings.class_weights))
        torch.manual_seed(seeds.head)
        aggregator = cls(settings, features.shape[1], classes)
        network = aggregator.network
        optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        stopping = EarlyStopping(network, settings.patience)

        torch.manual_seed(seeds.dropout)
        for epoch in range(1, settings.epochs + 1):
            network.train()
            for rows in batches(len(targets), settings.batch_size, 1, seeds.order + epoch):
                losses = cross_entropy(network(features[rows]), targets[rows], reduction="none")
                (losses * weights[rows]).mean().backward()
                optimizer.step()
                optimizer.zero_grad()
            result = score(dev[1], aggregator.predict(dev[0]), metric)
            log(epoch, {f"stopping_{metric}": result})
            if stopping.is_over(epoch, result):
                break
        stopping.restore()
        return aggregator

    @torch.no_grad()
    def predict(self, features: Features) -> Floats:
        probabilities: Floats = self.network.eval()(_joined(features)).softmax(-1).numpy()
        return probabilities

    def save(self, folder: Path) -> None:
        (folder / "aggregation.json").write_text(self.settings.model_dump_json(indent=2))
        save_file(self.network.state_dict(), folder / "weights.safetensors")


def _joined(features: Features) -> torch.Tensor:
    return torch.tensor(np.concatenate(features, axis=1), dtype=torch.float32)
