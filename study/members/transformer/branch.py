"""A member on a shared trunk: the layers above it, if there are any, and a head."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from study.core.hashing import digest
from study.members.neural.hardware import to_device
from study.members.neural.network import Tokens
from study.members.rows import Outputs
from study.members.transformer.classifier import HeadedNetwork
from study.members.transformer.packed.layers import tokens_in_memory
from study.members.transformer.trunk import Trunk

if TYPE_CHECKING:
    from study.members.transformer.settings import TransformerFamily

WEIGHTS = "branch.safetensors"


class Branch(HeadedNetwork):
    centre: Tensor
    spread: Tensor

    def __init__(
        self, trunk: Trunk, layers: nn.ModuleList, family: "TransformerFamily", classes: int
    ) -> None:
        super().__init__(family, trunk.encoder.config, classes)
        self.trunk, self.tokenizer, self.layers = trunk, trunk.tokenizer, layers
        self.pooler = deepcopy(trunk.encoder.pooler) if layers else nn.Identity()
        # A head alone reads standardised features, so that one learning rate suits every encoder.
        width = self.config.hidden_size
        self.centre, self.spread = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))

    @classmethod
    def pretrained(cls, family: "TransformerFamily", classes: int, seed: int) -> Self:
        torch.manual_seed(seed)
        return cls(*Trunk.cut(family), family, classes)

    @classmethod
    def load(cls, folder: Path, trunk: Trunk, family: "TransformerFamily", classes: int) -> Self:
        layers = nn.ModuleList(deepcopy(trunk.encoder.encoder.layer[0]) for _ in range(trunk.layers_above))
        branch = cls(trunk, layers, family, classes)
        branch.load_state_dict(load_file(folder / WEIGHTS))
        return branch

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / WEIGHTS)

    def placed(self, device: str, threads: int | None) -> Self:
        self.trunk.encoder.to(super().placed(device, threads).device)
        return self

    def share(self, splits: list[list[str]], folder: Path) -> None:
        folder /= digest(self.device.type, str(self.dtype), self.micro_tokens, torch.get_num_threads())
        with self.autocast():
            self.trunk.share([self.encode(texts) for texts in splits if texts], self.micro_tokens, folder)

    @contextmanager
    def fitting(self, posts: list[Tokens]) -> Iterator[None]:
        self._hold(posts)
        if not self.layers:
            features = self._states(posts)
            self.centre, self.spread = features.mean(0), features.std(0, correction=0) + 1e-6
        yield

    def tokens_in_memory(self, lengths: list[int]) -> int:
        return tokens_in_memory(self.config, len(self.layers), lengths)

    def predict(self, posts: list[Tokens]) -> Outputs:
        self._hold(posts)
        return super().predict(posts)

    def forward(self, posts: list[Tokens]) -> tuple[Tensor, Tensor]:
        states = self._states(posts)
        if self.layers:
            return self.classify(self.layers, self.pooler, states, posts)
        return self.head(self.dropout((states - self.centre) / self.spread)), states

    def _hold(self, posts: list[Tokens]) -> None:
        with self.autocast():
            self.trunk.hold(posts, self.micro_tokens)

    def _states(self, posts: list[Tokens]) -> Tensor:
        return to_device(torch.cat([self.trunk.states[tuple(post)] for post in posts]), self.device)
