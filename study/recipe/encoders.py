"""The recipe's encoders, by the names of their families. docs/results/recipe.md says why these."""

from typing import NamedTuple


class Encoder(NamedTuple):
    name: str
    licence: str
    frozen_layers: int | None = 0  # in a fine-tune on a CPU; None if it only reads, under a logistic head
    members: int = 1  # the most, which keeps a model of all the families small enough to ship


E5_BASE = Encoder("intfloat/e5-base-v2", "MIT")
MULTILINGUAL_BASE = Encoder("sentence-transformers/paraphrase-multilingual-mpnet-base-v2", "Apache-2.0")

# In the order of what they gain for their cost. A model holds the layers that two families share once.
ENGLISH = {
    "frozen-large": E5_BASE._replace(frozen_layers=None),
    "medium": Encoder("intfloat/e5-small-v2", "MIT", members=2),
    "frozen-sentence": Encoder("sentence-transformers/all-mpnet-base-v2", "Apache-2.0", None),
    "large": E5_BASE._replace(frozen_layers=8),
    "small": Encoder("sentence-transformers/all-MiniLM-L6-v2", "Apache-2.0"),
}
MULTILINGUAL = {
    "frozen-sentence": MULTILINGUAL_BASE._replace(frozen_layers=None),
    "small": Encoder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Apache-2.0"),
    "large": MULTILINGUAL_BASE._replace(frozen_layers=8),
}
