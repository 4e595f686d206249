"""An encoder's frozen lower layers, which run once for each post however many members stand on them."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from study.core.metrics import Floats
from study.members.neural import heap
from study.members.neural.network import Tokens, micro_batches
from study.members.transformer import int8, packing
from study.members.transformer.encoders import layers_above, load_encoder, save_encoder
from study.members.transformer.inference import Prepared, can_prepare
from study.members.transformer.layers import run_layers
from study.members.transformer.padding import every_layer, run_padded
from study.members.transformer.products import product_dtype
from study.members.transformer.shards import shared_shards

if TYPE_CHECKING:
    from study.members.transformer.member import TransformerFamily

MEANS_AT_ONCE = 1024  # tokens
SHARD = 512  # posts in a file of states


class Trunk:
    """A post's states are (tokens, width), or their mean as (1, width) if there is no layer above."""

    def __init__(self, encoder: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        self.encoder, self.tokenizer = encoder.eval(), tokenizer
        self.layers_above: int = encoder.config.layers_above
        self.states: dict[tuple[int, ...], Tensor] = {}  # by post, on the host
        self._last_means: tuple[list[Tokens], Floats] | None = None
        self._prepared: Prepared | None = None

    @classmethod
    def cut(cls, family: "TransformerFamily") -> tuple[Self, nn.ModuleList]:
        """The family's trunk, and the pretrained layers above it."""
        encoder: Any
        encoder, tokenizer = load_encoder(family.encoder, family.revision)
        config, above = encoder.config, nn.ModuleList()
        if layers_above(family, config):
            layers, config.num_hidden_layers = encoder.encoder.layer, family.frozen_layers
            encoder.encoder.layer, above = layers[: family.frozen_layers], layers[family.frozen_layers :]
        config.layers_above = len(above)
        return cls(encoder, tokenizer), above

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*load_encoder(str(folder)))

    def save(self, folder: Path) -> None:
        save_encoder(self.encoder, self.tokenizer, folder)

    def quantize(self) -> None:
        int8.quantize(self.encoder)
        self.states.clear()
        self._last_means = self._prepared = None

    def hold(self, posts: list[Tokens], budget: int) -> None:
        """Have these posts' states at hand. If any is new, all others are let go."""
        if any(tuple(post) not in self.states for post in posts):
            self.states.clear()
            self.states |= zip(map(tuple, posts), self._run(posts, budget), strict=True)

    def share(self, splits: list[list[Tokens]], budget: int, folder: Path) -> None:
        """Hold these posts' states in files, which the processes that use this folder make between them."""
        files = shared_shards(splits, SHARD, folder, lambda shard: torch.cat(self._run(shard, budget)))
        for file, shard in reversed(files.items()):  # so that a repeated post keeps its first split's states
            sizes = [len(post) if self.layers_above else 1 for post in shard]
            states = torch.from_numpy(np.load(file, mmap_mode="c")).split(sizes)
            self.states |= zip(map(tuple, shard), states, strict=True)

    @torch.no_grad()
    def layer_means(self, posts: list[Tokens]) -> Floats:
        """(posts, 2, width): each post's mean state in the last layer, and in the upper half of them.

        The last answer is kept for the family's other members.
        """
        if not self._last_means or self._last_means[0] != posts:
            means = np.empty((len(posts), 2, self.encoder.config.hidden_size), np.float32)
            for positions in micro_batches([len(post) for post in posts], MEANS_AT_ONCE, self._pads()):
                batch = [posts[i] for i in positions]
                pack = packing.Pack([len(post) for post in batch], self.encoder.device)
                layers = torch.stack([pack.means(states) for states in self._layers(batch)])
                means[positions] = (
                    torch.stack([layers[-1], layers[len(layers) // 2 :].mean(0)], 1).cpu().numpy()
                )
                heap.tidy(heap.PREDICTING)
            self._last_means = posts, means
        return self._last_means[1]

    def _pads(self) -> bool:
        return not (packing.can_pack(self.encoder.config) or can_prepare(self.encoder))

    def _layers(self, posts: list[Tokens]) -> Iterator[Tensor]:
        if can_prepare(self.encoder):
            if not self._prepared or self._prepared.dtype != product_dtype():
                self._prepared = Prepared(self.encoder, product_dtype())
            yield from self._prepared.every_layer(posts)
        elif packing.can_pack(self.encoder.config):
            states, sizes = packing.embed(self.encoder, posts), [len(post) for post in posts]
            for layer in self.encoder.encoder.layer:
                yield (states := run_layers([layer], states, sizes, False))
        else:
            yield from every_layer(self.encoder, posts, self.tokenizer.pad_token_id or 0)

    @torch.no_grad()
    def _run(self, posts: list[Tokens], budget: int) -> list[Tensor]:
        encoder, packs = self.encoder, packing.can_pack(self.encoder.config)
        found: dict[int, Tensor] = {}
        for positions in micro_batches([len(post) for post in posts], budget, self._pads()):
            batch = [posts[i] for i in positions]
            sizes = [len(post) for post in batch]
            if can_prepare(encoder):
                [states] = deque(self._layers(batch), maxlen=1)
            elif packs:
                states = run_layers(encoder.encoder.layer, packing.embed(encoder, batch), sizes, False)
            else:
                states, _ = run_padded(encoder, batch, self.tokenizer.pad_token_id or 0)
            if not self.layers_above:
                states, sizes = packing.Pack(sizes, states.device).means(states), [1] * len(batch)
            found |= dict(zip(positions, states.float().cpu().split(sizes), strict=True))
            heap.tidy(heap.PREDICTING)
        return [found[i] for i in range(len(posts))]
