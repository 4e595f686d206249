"""An encoder with a classification head."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from study.members.neural.network import Network, Tokens, dense_stack
from study.members.rows import Rows
from study.members.transformer.embeddings import only_used_embeddings
from study.members.transformer.encoders import encode, load_encoder, pooling_on, save_encoder
from study.members.transformer.packed import packing
from study.members.transformer.packed.layers import run_layers, tokens_in_memory
from study.members.transformer.padding import run_padded

if TYPE_CHECKING:
    from study.members.transformer.settings import TransformerFamily

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
LAYER = re.compile(r"(?:^|\.)(?:layers?|h|block)\.(\d+)\.")  # as the architectures name theirs


class HeadedNetwork(Network):
    """The base of fine-tuned networks: a tokenizer, and the pooling and head above the last layer."""

    tokenizer: PreTrainedTokenizerBase

    def __init__(self, family: "TransformerFamily", config: PreTrainedConfig, classes: int) -> None:
        super().__init__()
        self.family, self.config, self.dropout = family, config, nn.Dropout(family.dropout)
        self.head = dense_stack([config.hidden_size, *family.head, classes], ACTIVATIONS[family.activation])
        self.micro_tokens, self.allows_reduced = family.micro_tokens, family.precision == "auto"

    def encode(self, texts: list[str]) -> list[Tokens]:
        return encode(self.tokenizer, texts, self.family.max_length)

    def depths(self) -> dict[str, int]:
        """Return each parameter's depth: the top layer counts with the head, and embeddings lie lowest."""
        numbers = {name: LAYER.search(name) for name, _ in self.named_parameters()}
        top = max((int(found[1]) for found in numbers.values() if found), default=0)
        return {
            name: top - int(found[1]) if found else top + 1 if "embed" in name else 0
            for name, found in numbers.items()
        }

    def classify(
        self, layers: Any, pooler: nn.Module, states: Tensor, posts: list[Tokens]
    ) -> tuple[Tensor, Tensor]:
        """Return logits and features, from the packed states that enter these layers."""
        lengths, pooling = [len(post) for post in posts], self.family.pooling
        firsts_only = pooling in ("pooler", "token")
        features = run_layers(layers, self.config, states, lengths, firsts_only)
        if not firsts_only:
            features = packing.Pack(lengths, states.device).pooled(features, pooling)
        top = pooler(features[:, None]) if pooling == "pooler" else features
        return self.head(self.dropout(top)), features


class Classifier(HeadedNetwork):
    def __init__(
        self, encoder: Any, tokenizer: PreTrainedTokenizerBase, family: "TransformerFamily", classes: int
    ) -> None:
        super().__init__(family, encoder.config, classes)
        self.encoder, self.tokenizer = encoder, tokenizer
        self.pads, self.padding = not packing.can_pack(encoder.config), tokenizer.pad_token_id or 0
        self.markers = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}

    @classmethod
    def pretrained(cls, family: "TransformerFamily", classes: int, seed: int) -> Self:
        torch.manual_seed(seed)  # first, since a checkpoint without a pooler gets a random one as it loads
        return cls(*load_encoder(family.encoder, family.revision), family, classes)

    @classmethod
    def load(cls, folder: Path, family: "TransformerFamily", classes: int) -> Self:
        classifier = cls(*load_encoder(str(folder)), family, classes)
        classifier.head.load_state_dict(load_file(folder / "head.safetensors"))
        return classifier

    def save(self, folder: Path) -> None:
        save_encoder(self.encoder, self.tokenizer, folder)
        save_file(self.head.state_dict(), folder / "head.safetensors")

    def fitting(self, posts: list[Tokens]) -> AbstractContextManager[None]:
        return only_used_embeddings(self.encoder, {self.padding}.union(*posts))

    def tokens_in_memory(self, lengths: list[int]) -> int:
        return tokens_in_memory(self.config, self.config.num_hidden_layers, lengths)

    def forward(self, posts: list[Tokens]) -> tuple[Tensor, Tensor]:
        if self.training and self.family.token_dropout:
            posts = [self._drop_tokens(post) for post in posts]
        encoder = self.encoder
        if not self.pads:
            return self.classify(encoder.encoder.layer, encoder.pooler, packing.embed(encoder, posts), posts)
        states, pooled = run_padded(encoder, posts, self.padding)
        pack = packing.Pack([len(post) for post in posts], self.device)
        features = pack.pooled(states, pooling_on(encoder.config, self.family.pooling))
        top = pooled if self.family.pooling == "pooler" and pooled is not None else features
        return self.head(self.dropout(top)), features

    def _drop_tokens(self, post: Tokens) -> Tokens:
        stays = (torch.rand(len(post)) >= self.family.token_dropout).tolist()
        kept = [token for token, stay in zip(post, stays, strict=True) if stay or token in self.markers]
        return kept or post


@torch.no_grad()
def start_from_fitted_head(network: HeadedNetwork, train: Rows, seed: int) -> None:
    """Start the head as a logistic regression, as a random one's gradients would distort good features."""
    from study.members.transformer.heads import fit_head

    features, layer = network.predict(network.encode(train.texts)).features, network.head[-1]
    assert features is not None and isinstance(layer, nn.Linear)
    balanced = network.family.class_weights
    head = torch.tensor(fit_head([features], train.soft_targets, layer.out_features, balanced, seed))
    layer.weight.copy_(head[:, :-1])
    layer.bias.copy_(head[:, -1])
