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
from study.members.transformer import int8, padding
from study.members.transformer.encoders import layers_above, load_encoder, save_encoder
from study.members.transformer.packed import packing
from study.members.transformer.packed.kernels import PreparedDense, dense
from study.members.transformer.packed.layers import every_layer
from study.members.transformer.packed.products import product_dtype
from study.members.transformer.shards import shared_shards

if TYPE_CHECKING:
    from study.members.transformer.onnx.quantized import QuantizedTrunk
    from study.members.transformer.settings import EncoderFamily

MEANS_AT_ONCE = 1024  # tokens
SHARD = 512  # posts in a file of states


class Trunk:
    """Frozen layers. A post's states are (tokens, width), or their mean (1, width) if no layer is above."""

    def __init__(self, encoder: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        self.encoder, self.tokenizer = encoder.eval(), tokenizer
        self.layers_above: int = encoder.config.layers_above
        self.states: dict[tuple[int, ...], Tensor] = {}  # by post, on the host
        self._last_means: tuple[list[Tokens], Floats] | None = None
        self._prepared: PreparedDense | None = None
        self._quantized: QuantizedTrunk | None = None

    @classmethod
    def cut(cls, family: "EncoderFamily") -> tuple[Self, nn.ModuleList]:
        """Split the family's pretrained encoder into its trunk and the layers above it."""
        encoder: Any
        encoder, tokenizer = load_encoder(family.encoder, family.revision)
        config, above = encoder.config, nn.ModuleList()
        if layers_above(family, config):
            layers, config.num_hidden_layers = encoder.encoder.layer, family.trunk_layers
            encoder.encoder.layer, above = layers[: family.trunk_layers], layers[family.trunk_layers :]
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
        self._last_means = self._prepared = self._quantized = None

    @torch.no_grad()
    def use_onnx_int8(self, threads: int | None) -> None:
        """Compute `layer_means` as an int8 ONNX model does from now on. The torch weights stay."""
        from study.members.transformer.onnx.quantized import QuantizedTrunk

        self._quantized = self._quantized or QuantizedTrunk(self.encoder, threads)

    def hold(self, posts: list[Tokens], budget: int) -> None:
        """Keep these posts' states in memory. If any is new, all others are dropped."""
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
        """Return each post's mean state in the last layer and in the upper half, as (posts, 2, width).

        The last result is cached for the family's other members.
        """
        if not self._last_means or self._last_means[0] != posts:
            self._last_means = posts, (self._quantized.layer_means if self._quantized else self._means)(posts)
        return self._last_means[1]

    def _means(self, posts: list[Tokens]) -> Floats:
        means = np.empty((len(posts), 2, self.encoder.config.hidden_size), np.float32)
        for positions in micro_batches([len(post) for post in posts], MEANS_AT_ONCE, self._pads()):
            batch = [posts[i] for i in positions]
            pack = packing.Pack([len(post) for post in batch], self.encoder.device)
            layers = torch.stack([pack.means(states) for states in self._layers(batch)])
            means[positions] = torch.stack([layers[-1], layers[len(layers) // 2 :].mean(0)], 1).cpu().numpy()
            heap.tidy(heap.PREDICTING)
        return means

    def _can_prepare(self) -> bool:
        encoder = self.encoder
        is_known = packing.can_pack(encoder.config) or encoder.config.model_type == "mpnet"
        return is_known and encoder.device.type == "cpu" and not int8.is_quantized(encoder)

    def _pads(self) -> bool:
        return not (packing.can_pack(self.encoder.config) or self._can_prepare())

    def _layers(self, posts: list[Tokens]) -> Iterator[Tensor]:
        if self._pads():
            return padding.every_layer(self.encoder, posts, self.tokenizer.pad_token_id or 0)
        if not self._can_prepare():
            return every_layer(self.encoder, posts, dense)
        if not self._prepared or self._prepared.dtype != product_dtype():
            self._prepared = PreparedDense(product_dtype())
        return every_layer(self.encoder, posts, self._prepared)

    @torch.no_grad()
    def _run(self, posts: list[Tokens], budget: int) -> list[Tensor]:
        found: dict[int, Tensor] = {}
        for positions in micro_batches([len(post) for post in posts], budget, self._pads()):
            batch = [posts[i] for i in positions]
            sizes = [len(post) for post in batch]
            if self._pads():
                states, _ = padding.run_padded(self.encoder, batch, self.tokenizer.pad_token_id or 0)
            else:
                [states] = deque(self._layers(batch), maxlen=1)
            if not self.layers_above:
                states, sizes = packing.Pack(sizes, states.device).means(states), [1] * len(batch)
            found |= dict(zip(positions, states.float().cpu().split(sizes), strict=True))
            heap.tidy(heap.PREDICTING)
        return [found[i] for i in range(len(posts))]
