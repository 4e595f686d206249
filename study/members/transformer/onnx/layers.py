"""An encoder's layers as a graph. A batch holds posts of one length, so nothing is padded or masked."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from onnx import TensorProto

from study.members.transformer.architectures import parts_of
from study.members.transformer.onnx.graph import Graph

SHAPE = ("posts", "tokens")


class Layers(Graph):
    """One stage's graph. `states` (posts, tokens, width) starts as the embeddings or the stage below's."""

    def __init__(self, encoder: Any, is_lowest: bool, int8: bool) -> None:
        super().__init__(int8)
        self.encoder = encoder
        shape = [*SHAPE, encoder.config.hidden_size]
        self.states = self._embedded() if is_lowest else self.input("below", TensorProto.FLOAT, shape)

    def add_trunk(self, layers: Sequence[Any], passes_on: bool) -> None:
        """Add frozen layers that output `means` (posts, layers, width), and `states` if a stage follows."""
        means = []
        for layer in layers:
            self._add(layer, first_only=False)
            means.append(self.node("ReduceMean", self.states, [1]))
        self.output("means", self.node("Concat", *means, axis=1))
        if passes_on:
            self.output("states", self.states)

    def add_top(self, layers: Sequence[Any], pooling: str, pooler: Any) -> None:
        """Add a member's own layers, which output `features` and the head's input `top` (posts, width)."""
        for layer in layers:
            self._add(layer, first_only=layer is layers[-1] and pooling in ("pooler", "token"))
        if pooling == "mean":
            features = top = self.node("ReduceMean", self.states, [1], keepdims=0)
        else:
            features = top = self.node("Gather", self.states, -1 if pooling == "last" else 0, axis=1)
        if pooling == "pooler" and pooler is not None:
            dense = pooler.dense
            top = self.node("Tanh", self.node("Gemm", features, dense.weight, dense.bias, transB=1))
        self.output("features", features)
        self.output("top", top)

    @cached_property
    def _places(self) -> str:
        length = self.node("Gather", self.node("Shape", self.input("ids", TensorProto.INT64, SHAPE)), 1)
        return self.node("Range", 0, length, 1)

    def _embedded(self) -> str:
        tables, ids = self.encoder.embeddings, self.input("ids", TensorProto.INT64, SHAPE)
        padding = tables.position_embeddings.padding_idx  # where padding has a position, a post's follow it
        positions = tables.position_embeddings.weight[0 if padding is None else padding + 1 :]
        states = self.rows(tables.word_embeddings.weight, ids)
        if types := getattr(tables, "token_type_embeddings", None):
            found = self.node("Gather", types.weight, self.input("types", TensorProto.INT64, SHAPE))
            states = self.node("Add", states, found)
        states = self.node("Add", states, self.node("Gather", positions, self._places))
        return self._normed(states, tables.LayerNorm)

    @cached_property
    def _distance_bias(self) -> str:
        """MPNet's relative position bias (1, heads, tokens, tokens), which each layer adds to attention."""
        if self.encoder.config.model_type != "mpnet":
            return ""
        stack, most = self.encoder.encoder, self.encoder.config.max_position_embeddings
        table = stack.relative_attention_bias(stack.relative_position_bucket(torch.arange(-most, most)))
        distances = self.node("Sub", self._places, self.node("Unsqueeze", self._places, [1]))
        return self.node("Gather", table.T[None], self.node("Add", distances, most), axis=2)

    def _add(self, layer: Any, first_only: bool) -> None:
        parts = parts_of(layer, self.encoder.config)
        query, key, value, up_proj = parts.query, parts.key, parts.value, parts.up_proj
        states, bias = self.states, self._distance_bias
        if first_only:
            states = self.node("Slice", states, [0], [1], [1])
            bias = bias and self.node("Slice", bias, [0], [1], [2])
        attended = self.node(
            "com.microsoft:MultiHeadAttention",
            self.product(states, query.weight),
            *(self.product(self.states, part.weight) for part in (key, value)),
            torch.cat([part.bias for part in (query, key, value)]),
            *(["", bias] if bias else []),  # an empty name skips the input for padding
            num_heads=self.encoder.config.num_attention_heads,
        )
        states = self._add_and_norm(states, attended, parts.out_proj, parts.first_norm)
        hidden = self.node("com.microsoft:BiasGelu", self.product(states, up_proj.weight), up_proj.bias)
        self.states = self._add_and_norm(states, hidden, parts.down_proj, parts.last_norm)

    def _add_and_norm(self, residual: str, states: str, dense: Any, norm: Any) -> str:
        """Add a dense layer, residual and norm. The fused SkipLayerNormalization slows a pass by a fifth."""
        return self._normed(self.node("Sum", self.product(states, dense.weight), residual, dense.bias), norm)

    def _normed(self, states: str, norm: Any) -> str:
        return self.node("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)
