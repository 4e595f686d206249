"""The recipe's encoders. docs/results.md says why these."""

from typing import NamedTuple


class Encoder(NamedTuple):
    size: str  # which names its families
    is_english: bool  # or else it reads many languages
    name: str
    licence: str
    tuned: int | None = None  # its place among the fine-tunes, if it is one of them
    frozen_layers: int = 0  # in a fine-tune on a CPU


# In the order in which they are tried frozen, which is that of what they gain for their cost.
ENCODERS = (
    Encoder("small", True, "sentence-transformers/all-MiniLM-L6-v2", "Apache-2.0", tuned=3),
    Encoder("medium", True, "intfloat/e5-small-v2", "MIT", tuned=1),
    Encoder("sentence", True, "sentence-transformers/all-mpnet-base-v2", "Apache-2.0"),
    Encoder("large", True, "intfloat/e5-base-v2", "MIT", tuned=2, frozen_layers=8),
    Encoder(
        "small", False, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Apache-2.0", tuned=1
    ),
    Encoder("sentence", False, "sentence-transformers/paraphrase-multilingual-mpnet-base-v2", "Apache-2.0"),
    Encoder("large", False, "FacebookAI/xlm-roberta-base", "MIT", tuned=2, frozen_layers=8),
)
