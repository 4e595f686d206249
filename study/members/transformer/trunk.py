"""An encoder's frozen lower layers, which run once for each post however many members stand on them."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from study.core.hashing import digest
from study.members.neural import heap
from study.members.neural.network import Tokens, micro_batches
from study.members.transformer import int8, packing
from study.members.transformer.encoders import layers_above, load_encoder, save_encoder
from study.members.transformer.layers import run_layers
from study.members.transformer.padding import run_padded

if TYPE_CHECKING:
    from study.members.transformer.member import TransformerFamily

SHARD = 512  # posts in a file of states


class Trunk:
    """A post's states are (tokens, width), or their mean as (1, width) if there is no layer above."""

    def __init__(self, encoder: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        self.encoder, self.tokenizer = encoder.eval(), tokenizer
        self.layers_above: int = encoder.config.layers_above
        self.states: dict[tuple[int, ...], Tensor] = {}  # by post, on the host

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

    def hold(self, posts: list[Tokens], budget: int) -> None:
        """Have these posts' states at hand. If any is new, all others are let go."""
        if any(tuple(post) not in self.states for post in posts):
            self.states.clear()
            self.states |= zip(map(tuple, posts), self._run(posts, budget), strict=True)

    def share(self, splits: list[list[Tokens]], budget: int, folder: Path) -> None:
        """Hold these posts' states in files, which the processes that use this folder make between them.

        A shard is always the same run of one split's posts, so its rounding doesn't depend on who made it.
        """
        shards = [posts[start : start + SHARD] for posts in splits for start in range(0, len(posts), SHARD)]
        files = {folder / f"{digest(shard)}.npy": shard for shard in shards}
        for patience in (0, -1):  # first whatever no other process is making, and then wait for the rest
            for file, shard in files.items():
                with suppress(Timeout), FileLock(file.with_suffix(".lock"), patience):
                    if not file.exists():
                        partial = file.with_suffix(".partial.npy")
                        np.save(partial, torch.cat(self._run(shard, budget)))
                        partial.replace(file)
        for file, shard in reversed(files.items()):  # so that a repeated post keeps its first split's states
            sizes = [len(post) if self.layers_above else 1 for post in shard]
            states = torch.from_numpy(np.load(file, mmap_mode="c")).split(sizes)
            self.states |= zip(map(tuple, shard), states, strict=True)

    @torch.no_grad()
    def _run(self, posts: list[Tokens], budget: int) -> list[Tensor]:
        encoder, packs = self.encoder, packing.can_pack(self.encoder.config)
        found: dict[int, Tensor] = {}
        for positions in micro_batches([len(post) for post in posts], budget, not packs):
            batch = [posts[i] for i in positions]
            sizes = [len(post) for post in batch]
            if packs:
                states = run_layers(encoder.encoder.layer, packing.embed(encoder, batch), sizes, False)
            else:
                states, _ = run_padded(encoder, batch, self.tokenizer.pad_token_id or 0)
            if not self.layers_above:
                states, sizes = packing.Pack(sizes, states.device).means(states), [1] * len(batch)
            found |= dict(zip(positions, states.float().cpu().split(sizes), strict=True))
            heap.tidy(heap.PREDICTING)
        return [found[i] for i in range(len(posts))]
