"""Training only the embedding rows that the posts use, with AdamW's result for the whole table."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from transformers import PreTrainedModel


class UsedEmbeddings(nn.Module):
    """The used rows of a table. The others only decay, and an extra row of ones records by how much."""

    def __init__(self, table: nn.Embedding, used: Tensor) -> None:
        super().__init__()
        ones = table.weight.new_ones(1, table.embedding_dim)
        self.weight = nn.Parameter(torch.cat([table.weight.data[used], ones]))
        self.rows = used.new_zeros(table.num_embeddings)
        self.rows[used] = torch.arange(len(used), device=used.device)
        self.padding = None if table.padding_idx is None else int(self.rows[table.padding_idx])

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(self.rows[ids], self.weight, self.padding)


@contextmanager
def only_used_embeddings(encoder: PreTrainedModel, ids: set[int]) -> Iterator[None]:
    """Shrink the encoder's embedding table to these ids within the context, and write it back after."""
    table = None
    with suppress(NotImplementedError):  # an encoder of characters may have no table
        table = encoder.get_input_embeddings()
    if type(table) is not nn.Embedding:  # a subclass may do more than look rows up
        yield
        return
    used = torch.tensor(sorted(ids | {table.padding_idx or 0}), device=table.weight.device)
    encoder.set_input_embeddings(small := UsedEmbeddings(table, used))
    yield
    table.weight.data.mul_(small.weight.data[-1])[used] = small.weight.data[:-1]
    encoder.set_input_embeddings(table)
