"""What the training loop asks of a network: logits for lists of token ids."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from study.core.finite import check_finite
from study.members.neural import heap
from study.members.neural.hardware import fast_dtype, pick_device
from study.members.rows import Outputs

Tokens = list[int]
MOST_PADDING = 0.2  # of a padded micro-batch


class Network(nn.Module, ABC):
    pads = False  # whether a pass spends work on padding, so that it should hold posts of similar length
    micro_tokens = 2048
    allows_reduced = False  # whether its products may run in 16 bits
    multilabel = False  # whether each logit is for a label of its own

    @abstractmethod
    def encode(self, texts: list[str]) -> list[Tokens]: ...

    @abstractmethod
    def forward(self, posts: list[Tokens]) -> tuple[Tensor, Tensor]:
        """Return logits (posts, classes) and features (posts, width)."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def fitting(self, posts: list[Tokens]) -> AbstractContextManager[None]:
        """Return the context to train in, within which the network sees only these posts."""
        return nullcontext()

    def depths(self) -> dict[str, int]:
        """Return how many layers below the head each parameter lies, by name."""
        return {name: 0 for name, _ in self.named_parameters()}

    def tokens_in_memory(self, lengths: list[int]) -> int:
        """Return the most tokens that a training pass on a CPU should hold, for posts of these lengths."""
        return self.micro_tokens

    def placed(self, device: str, threads: int | None) -> Self:
        if threads:
            torch.set_num_threads(threads)
        return self.to(pick_device(device))

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        """The type of the network's matrix products. The weights and the optimiser stay in float32."""
        return fast_dtype(self.device) if self.allows_reduced else torch.float32

    def autocast(self) -> torch.autocast:
        reduced = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if reduced else None, enabled=reduced)

    def passes(self, posts: list[Tokens]) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Run a batch as micro-batches, giving each one's positions in the batch, logits and features."""
        budget, lengths = self.micro_tokens, [len(post) for post in posts]
        if self.training and self.device.type == "cpu":
            budget = min(budget, self.tokens_in_memory(lengths))
        for positions in micro_batches(lengths, budget, self.pads):
            with self.autocast():
                logits, features = self([posts[i] for i in positions])
            yield positions, logits.float(), features.float()
            if not self.training:
                heap.tidy(heap.PREDICTING)

    @torch.no_grad()
    def predict(self, posts: list[Tokens]) -> Outputs:
        self.eval()
        with self.autocast():  # around all the passes, so that the weights are cast once
            positions, logits, features = zip(*self.passes(posts), strict=True)
        order = torch.tensor([i for part in positions for i in part]).argsort()
        probabilities = torch.cat(logits).sigmoid() if self.multilabel else torch.cat(logits).softmax(-1)
        return Outputs(
            check_finite(probabilities.cpu()[order].numpy()), torch.cat(features).cpu()[order].numpy()
        )

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of each row, or of each of a multilabel row's labels. Targets may be soft."""
        if self.multilabel:
            return binary_cross_entropy_with_logits(logits, targets.float(), reduction="none")
        return cross_entropy(logits, targets, reduction="none")


def micro_batches(lengths: list[int], budget: int, pads: bool) -> list[list[int]]:
    """Group positions, longest first, into batches of at most `budget` tokens or of one longer post."""
    batches: list[list[int]] = []
    real = 0
    for position in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        real += lengths[position]
        computed = lengths[batches[-1][0]] * (len(batches[-1]) + 1) if batches and pads else real
        if not batches or computed > budget or real < (1 - MOST_PADDING) * computed:
            batches.append([])
            real = lengths[position]
        batches[-1].append(position)
    return batches


def dense_stack(widths: list[int], activation: type[nn.Module], dropout: float = 0.0) -> nn.Sequential:
    """Build dense layers of these widths, with an activation and dropout between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), activation(), nn.Dropout(dropout)]
    return nn.Sequential(*layers[:-2])
