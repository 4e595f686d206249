"""Padded batches on transformers' own forward pass, for the architectures that can't be packed."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from study.members.neural.hardware import to_device
from study.members.neural.network import Tokens
from study.members.transformer.packed.packing import segments

XLNET_CLASS_SEGMENT = 2
FLOAT32_ONLY = ("deberta",)  # it masks its scores with a number that 16 bits can't hold


def run_padded(encoder: PreTrainedModel, posts: list[Tokens], padding: int) -> tuple[Tensor, Tensor | None]:
    """Return the real tokens' last states (tokens, width), and the pooler's output if there is one."""
    output, real = _run(encoder, posts, padding)
    return output.last_hidden_state.flatten(0, 1).index_select(0, real), output.get("pooler_output")


def every_layer(encoder: PreTrainedModel, posts: list[Tokens], padding: int) -> Iterator[Tensor]:
    """Yield the real tokens' states (tokens, width) after each layer."""
    output, real = _run(encoder, posts, padding, output_hidden_states=True)
    return (states.flatten(0, 1).index_select(0, real) for states in output.hidden_states[1:])


def _run(encoder: PreTrainedModel, posts: list[Tokens], padding: int, **options: bool) -> tuple[Any, Tensor]:
    """Return the model's output, and the positions of the real tokens in it."""
    lengths = np.array([len(post) for post in posts])
    real = np.arange(lengths.max()) < lengths[:, None]
    if is_xlnet := encoder.config.model_type == "xlnet":
        real = real[:, ::-1]
    ids = np.full(real.shape, padding)
    ids[real] = np.concatenate(posts)
    inputs = {"input_ids": ids, "attention_mask": real.astype(int)}
    types = np.zeros_like(ids)
    types[real] = segments(encoder, posts)
    if is_xlnet:
        types[:, -1] = XLNET_CLASS_SEGMENT
    if types.any():
        inputs["token_type_ids"] = types
    tensors = {name: to_device(values, encoder.device) for name, values in inputs.items()}
    is_exact = encoder.config.model_type in FLOAT32_ONLY
    with torch.autocast(encoder.device.type, enabled=False) if is_exact else nullcontext():
        return encoder(**tensors, **options), to_device(np.flatnonzero(real), encoder.device)
