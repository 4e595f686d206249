"""Padding-free batches on stock encoders: the posts lie end to end in one row, and attend only to themselves.

No attention mask is passed, as transformers would read one as covering the whole row.
"""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

ATTENTION = "study_packed"
# Only these: elsewhere, positions that restart or a sliding window would go silently wrong.
POSITIONS_FOLLOW_PADDING_ID = {"bert": False, "roberta": True, "xlm-roberta": True}


def can_pack(config: PreTrainedConfig) -> bool:
    return config.model_type in POSITIONS_FOLLOW_PADDING_ID and not getattr(config, "is_decoder", False)


def first_position(config: PreTrainedConfig) -> int:
    return int(config.pad_token_id) + 1 if POSITIONS_FOLLOW_PADDING_ID.get(config.model_type) else 0


def run_packed(encoder: PreTrainedModel, posts: list[list[int]]) -> Tensor:
    """The last hidden states as (tokens, width). Fastest when posts of equal length are neighbours."""
    lengths = [len(post) for post in posts]
    ids = torch.tensor([[token for post in posts for token in post]], device=encoder.device)
    positions = torch.cat([torch.arange(length) for length in lengths]) + first_position(encoder.config)
    states: Tensor = encoder(
        input_ids=ids,
        position_ids=positions[None].to(encoder.device),
        token_type_ids=torch.zeros_like(ids),
        packed_runs=[(len(list(run)), length) for length, run in groupby(lengths)],
    ).last_hidden_state
    return states[0]


def _attend(
    module: torch.nn.Module,
    query: Tensor,  # (1, heads, tokens, head width), as are key and value
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    packed_runs: list[tuple[int, int]],  # posts and their length, for each run of equally long posts
    dropout: float,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    sizes = [posts * length for posts, length in packed_runs]
    parts = [tensor.squeeze(0).transpose(0, 1).split(sizes) for tensor in (query, key, value)]
    outputs = []
    for run, *tensors in zip(packed_runs, *parts, strict=True):
        q, k, v = (
            tensor.unflatten(0, run).transpose(1, 2) for tensor in tensors
        )  # (posts, heads, length, -1)
        attended = scaled_dot_product_attention(q, k, v, dropout_p=dropout, scale=scaling)
        outputs.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None  # (1, tokens, heads, head width)


AttentionInterface.register(ATTENTION, _attend)
