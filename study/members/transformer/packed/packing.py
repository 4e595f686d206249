"""Padding-free batches: the posts lie end to end, as one (tokens, width) matrix."""

from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel

from study.core.metrics import Ints
from study.members.neural.hardware import to_device

# Only these share BERT's layer, which `layers` spells out.
POSITIONS_FOLLOW_PADDING_ID = {"bert": False, "roberta": True, "xlm-roberta": True}
BLOCK = 64  # tokens; short posts share one masked attention, as each call costs more than the waste


def can_pack(config: PreTrainedConfig) -> bool:
    return config.model_type in POSITIONS_FOLLOW_PADDING_ID and not getattr(config, "is_decoder", False)


def first_position(config: PreTrainedConfig) -> int:
    if config.model_type == "mpnet":
        return 2  # whatever its config says of padding
    return int(config.pad_token_id) + 1 if POSITIONS_FOLLOW_PADDING_ID.get(config.model_type) else 0


def segments(encoder: PreTrainedModel, posts: list[list[int]]) -> Ints:
    """Return each token's type id: 1 in a pair's second text if the encoder has such a type, or else 0."""
    end = getattr(encoder, "segment_end", None)
    firsts = [post.index(end) + 1 if end in post else len(post) for post in posts]
    runs = [(first, len(post) - first) for first, post in zip(firsts, posts, strict=True)]
    return np.repeat([0, 1] * len(posts), np.ravel(runs))


def embed(encoder: PreTrainedModel, posts: list[list[int]]) -> Tensor:
    """Return the embeddings (tokens, width) that enter the first layer."""
    ids = to_device(np.concatenate(posts), encoder.device)[None]
    positions = np.concatenate([np.arange(len(post)) for post in posts]) + first_position(encoder.config)
    states: Tensor = encoder.get_submodule("embeddings")(
        input_ids=ids,
        position_ids=to_device(positions, encoder.device)[None],
        token_type_ids=to_device(segments(encoder, posts), encoder.device)[None],
    )
    return states.squeeze(0)


class Pack:
    """The layout of a packed batch. It is worked out on the host, so that nothing waits for the device."""

    def __init__(self, lengths: list[int], device: torch.device, firsts_only: bool = False) -> None:
        self.lengths, self.device = lengths, device
        self.firsts_only = firsts_only  # whether only each post's first token is a query

    @cached_property
    def bounds(self) -> Tensor:
        """The position of each post's first token, followed by the number of tokens."""
        return to_device(np.array([0, *accumulate(self.lengths)], np.int32), self.device)

    @cached_property
    def owners(self) -> Tensor:
        """The index of each token's post."""
        return to_device(np.repeat(np.arange(len(self.lengths)), self.lengths), self.device)

    @cached_property
    def masks(self) -> list[Tensor]:
        """An additive (queries, keys) mask for each block of neighbouring posts, which keeps them apart."""
        blocks: list[list[int]] = [[]]
        for length in self.lengths:
            if blocks[-1] and sum(blocks[-1]) + length > BLOCK:
                blocks.append([])
            blocks[-1].append(length)
        keys = queries = self.owners.split(list(map(sum, blocks)))
        if self.firsts_only:
            queries = torch.arange(len(self.lengths), device=self.device).split(list(map(len, blocks)))
        return [torch.where(q[:, None] == k, 0.0, -torch.inf) for q, k in zip(queries, keys, strict=True)]

    def in_blocks(self, heads: Tensor) -> tuple[Tensor, ...]:
        """Split (..., queries or keys, head width) into one view for each mask."""
        axis = -1 if heads.shape[-2] == len(self.owners) else -2
        return tuple(heads.split([mask.shape[axis] for mask in self.masks], -2))

    def pooled(self, states: Tensor, pooling: str) -> Tensor:
        """Pool the states to (posts, width), by each post's `mean`, its `last` token, or else its first."""
        if pooling == "mean":
            return self.means(states)
        return states.index_select(0, self.bounds[1:] - 1 if pooling == "last" else self.bounds[:-1])

    def means(self, states: Tensor) -> Tensor:
        """Return each post's mean state by a matrix product, which unlike a scatter repeats on a GPU.

        It is in float32, since a long post's sum can pass the largest number in float16.
        """
        owned = (torch.arange(len(self.lengths), device=self.device)[:, None] == self.owners).float()
        with torch.autocast("cuda" if states.is_cuda else "cpu", enabled=False):
            return (owned @ states.float()) / owned.sum(1, keepdim=True)
