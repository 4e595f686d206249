"""An encoder with a classification head."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from study.members import packing
from study.members.encoders import load_encoder
from study.members.network import Network, Tokens, dense_stack

if TYPE_CHECKING:
    from study.members.transformer import TransformerFamily

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
XLNET_CLASS_SEGMENT = 2


class Classifier(Network):
    def __init__(
        self,
        encoder: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        family: "TransformerFamily",
        classes: int,
    ) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.family = encoder, tokenizer, family
        self.dropout = nn.Dropout(family.dropout)
        self.head = dense_stack(
            [encoder.config.hidden_size, *family.head, classes], ACTIVATIONS[family.activation]
        )
        self.pads = not packing.can_pack(encoder.config)
        self.micro_tokens, self.allows_bfloat16 = family.micro_tokens, family.precision == "auto"
        self.markers = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        if not self.pads:
            encoder.set_attn_implementation(packing.ATTENTION)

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
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / "head.safetensors")

    def encode(self, texts: list[str]) -> list[Tokens]:
        # A post that spells out "[SEP]" or "<pad>" holds text, not the marker.
        encoded = self.tokenizer(
            texts, truncation=True, max_length=self.family.max_length, split_special_tokens=True
        )
        return [post or [self.tokenizer.unk_token_id or 0] for post in encoded["input_ids"]]

    def forward(self, posts: list[Tokens]) -> tuple[Tensor, Tensor]:
        if self.training and self.family.token_dropout:
            posts = [self._drop_tokens(post) for post in posts]
        states, pooled = self._run_padded(posts) if self.pads else self._run_packed(posts)
        if self.family.pooling == "mean":
            features = torch.stack([post.mean(0) for post in states.split([len(post) for post in posts])])
        else:
            features = states[self._class_tokens(posts)]
        top = pooled if self.family.pooling == "pooler" and pooled is not None else features
        return self.head(self.dropout(top)), features

    def _drop_tokens(self, post: Tokens) -> Tokens:
        stays = (torch.rand(len(post)) >= self.family.token_dropout).tolist()
        return [
            token for token, stay in zip(post, stays, strict=True) if stay or token in self.markers
        ] or post

    @property
    def _is_xlnet(self) -> bool:
        return self.encoder.config.model_type == "xlnet"

    def _class_tokens(self, posts: list[Tokens]) -> Tensor:
        """Where each post's pooled token lies among the batch's tokens: first, or last for XLNet."""
        lengths = torch.tensor([len(post) for post in posts])
        return (lengths.cumsum(0) - (1 if self._is_xlnet else lengths)).to(self.device)

    def _run_packed(self, posts: list[Tokens]) -> tuple[Tensor, Tensor | None]:
        """The last hidden states as (tokens, width), and the pooler's output if there is one."""
        states = packing.run_packed(self.encoder, posts)
        return states, self.encoder.get_submodule("pooler")(states[self._class_tokens(posts), None])

    def _run_padded(self, posts: list[Tokens]) -> tuple[Tensor, Tensor | None]:
        side = "left" if self._is_xlnet else "right"
        rows = [torch.tensor(post) for post in posts]
        ids = pad_sequence(rows, True, self.tokenizer.pad_token_id or 0, side).to(self.device)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True, 0, side).to(self.device)
        inputs = {"input_ids": ids, "attention_mask": mask}
        if self._is_xlnet:
            inputs["token_type_ids"] = torch.zeros_like(ids)
            inputs["token_type_ids"][:, -1] = XLNET_CLASS_SEGMENT
        output = self.encoder(**inputs)
        return output.last_hidden_state[mask.bool()], output.get("pooler_output")
