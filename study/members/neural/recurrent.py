"""The LSTM member's network."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from study.members.neural.network import Network, Tokens
from study.members.words import read_vectors, shared_words, words

if TYPE_CHECKING:
    from study.members.neural.settings import LstmFamily

UNKNOWN = 0


class Recurrent(Network):
    pads = True

    def __init__(self, vocabulary: list[str], width: int, family: "LstmFamily", classes: int) -> None:
        super().__init__()
        self.ids = {word: number for number, word in enumerate(vocabulary, UNKNOWN + 1)}
        self.max_length = family.max_length
        self.embedding = nn.Embedding(len(vocabulary) + 1, width, padding_idx=UNKNOWN)
        self.lstm = nn.LSTM(width, family.hidden, batch_first=True)
        self.dropout = nn.Dropout(family.dropout)
        self.head = nn.Linear(family.hidden, classes)

    @classmethod
    def for_texts(cls, texts: list[str], family: "LstmFamily", classes: int, seed: int) -> Self:
        torch.manual_seed(seed)
        counts = shared_words(texts)
        if not family.vectors:
            common = [word for word, _ in counts.most_common(family.vocabulary)]
            network = cls(common, family.dimensions, family, classes)
            # At torch's unit scale, the random start outweighs what is learnt.
            network.embedding.weight.data *= 0.1
            return network
        vectors = read_vectors(family.vectors, family.vocabulary, counts)
        table = torch.tensor(np.stack(list(vectors.values())))
        network = cls(list(vectors), table.shape[1], family, classes)
        # Frozen, so that the words which training never sees stay comparable with those that it does.
        network.embedding.requires_grad_(False).weight[UNKNOWN + 1 :] = table
        return network

    @classmethod
    def load(cls, folder: Path, family: "LstmFamily", classes: int) -> Self:
        weights = load_file(folder / "weights.safetensors")
        vocabulary = json.loads((folder / "vocabulary.json").read_bytes())
        network = cls(vocabulary, weights["embedding.weight"].shape[1], family, classes)
        network.load_state_dict(weights)
        return network

    def save(self, folder: Path) -> None:
        (folder / "vocabulary.json").write_text(json.dumps(list(self.ids)))
        weights = {name: value.cpu() for name, value in self.state_dict().items()}
        save_file(weights, folder / "weights.safetensors")

    def keep_only(self, vocabulary: Iterable[str]) -> None:
        """Make every other word unknown."""
        kept = {word: self.ids[word] for word in vocabulary}
        table = self.embedding.weight.data[[UNKNOWN, *kept.values()]]
        self.embedding = nn.Embedding.from_pretrained(table, padding_idx=UNKNOWN)
        self.ids = {word: number for number, word in enumerate(kept, UNKNOWN + 1)}

    def encode(self, texts: list[str]) -> list[Tokens]:
        posts = (words(text)[: self.max_length] for text in texts)
        return [[self.ids.get(word, UNKNOWN) for word in post] or [UNKNOWN] for post in posts]

    def forward(self, posts: list[Tokens]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence([torch.tensor(post) for post in posts], batch_first=True).to(self.device)
        states, _ = self.lstm(self.dropout(self.embedding(ids)))  # (posts, longest, hidden)
        # It reads forwards only, so the padding at the end can't have reached a real word's state.
        peaks = [state[: len(post)].amax(0) for state, post in zip(states, posts, strict=True)]
        features = torch.stack(peaks)
        return self.head(self.dropout(features)), features
