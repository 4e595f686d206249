"""Padded batches on the stock model, for the architectures that can't be packed."""

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from study.members.neural.hardware import sent

XLNET_CLASS_SEGMENT = 2


def run_padded(
    encoder: PreTrainedModel, posts: list[list[int]], padding: int
) -> tuple[Tensor, Tensor | None]:
    """The real tokens' last states as (tokens, width), and the pooler's output if there is one."""
    lengths = np.array([len(post) for post in posts])
    real = np.arange(lengths.max()) < lengths[:, None]
    if is_xlnet := encoder.config.model_type == "xlnet":
        real = real[:, ::-1]
    ids = np.full(real.shape, padding)
    ids[real] = np.concatenate(posts)
    inputs = {"input_ids": sent(ids, encoder.device), "attention_mask": sent(real * 1, encoder.device)}
    if is_xlnet:
        inputs["token_type_ids"] = torch.zeros_like(inputs["input_ids"])
        inputs["token_type_ids"][:, -1] = XLNET_CLASS_SEGMENT
    output = encoder(**inputs)
    states = output.last_hidden_state.flatten(0, 1).index_select(
        0, sent(np.flatnonzero(real), encoder.device)
    )
    return states, output.get("pooler_output")
