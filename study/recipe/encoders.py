"""The recipe's encoders for each language, by the names of their families. See docs/results/recipe.md."""

from typing import Any, NamedTuple

FROZEN: dict[str, Any] = {"kind": "frozen"}
FINE_TUNE: dict[str, Any] = {
    "kind": "transformer",
    "pooling": "mean",
    "fitted_head": True,
    "max_grad_norm": 1,
    "warmup": 0.1,
    "holdout": 0,
    "patience": None,
}
BASE_FINE_TUNE = FINE_TUNE | {"epochs": 2, "learning_rate": 7e-5}
SMALL_FINE_TUNE = FINE_TUNE | {"epochs": 3, "learning_rate": 2e-4, "layer_decay": 0.9}


class Encoder(NamedTuple):
    name: str
    licence: str
    settings: dict[str, Any]


E5_BASE = "intfloat/e5-base-v2", "MIT"
MULTILINGUAL_BASE = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2", "Apache-2.0"
MULTILINGUAL_SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "Apache-2.0"


def _with_own_base(name: str, licence: str) -> dict[str, Encoder]:
    return {
        "frozen-sentence": Encoder(*MULTILINGUAL_BASE, FROZEN),
        "large": Encoder(name, licence, BASE_FINE_TUNE),
        "small": Encoder(*MULTILINGUAL_SMALL, SMALL_FINE_TUNE),
    }


ENCODERS: dict[str | None, dict[str, Encoder]] = {
    "en": {
        "frozen-large": Encoder(*E5_BASE, FROZEN),
        "large": Encoder(*E5_BASE, BASE_FINE_TUNE),
        "medium": Encoder("intfloat/e5-small-v2", "MIT", SMALL_FINE_TUNE),
        "frozen-sentence": Encoder("sentence-transformers/all-mpnet-base-v2", "Apache-2.0", FROZEN),
        "small": Encoder("sentence-transformers/all-MiniLM-L6-v2", "Apache-2.0", SMALL_FINE_TUNE),
    },
    "de": _with_own_base("google-bert/bert-base-german-cased", "MIT"),
    "zh": _with_own_base("google-bert/bert-base-chinese", "Apache-2.0"),
    None: {
        "frozen-sentence": Encoder(*MULTILINGUAL_BASE, FROZEN),
        "small": Encoder(*MULTILINGUAL_SMALL, SMALL_FINE_TUNE),
        # Only its top layers train, so that the model holds the large vocabulary once.
        "large": Encoder(*MULTILINGUAL_BASE, SMALL_FINE_TUNE | {"frozen_layers": 8}),
    },
}
