"""What the benchmarks train on. The bare workload needs only torch and transformers."""

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from study.members.neural.hardware import fast_dtype
from study.members.rows import Rows

BERT_BASE = "google-bert/bert-base-uncased"
SMALL_BERT = "google/bert_uncased_L-2_H-128_A-2"
# The bagging paper's family for English A, spelt out since a bare machine can't validate one.
RECIPE: dict[str, Any] = {
    "revision": None,
    "layer_decay": 1.0,
    "max_grad_norm": None,
    "max_length": 220,
    "pooling": "pooler",
    "head": (),
    "activation": "relu",
    "dropout": 0.1,
    "token_dropout": 0.0,
    "precision": "auto",
    "micro_tokens": 2048,
    "class_weights": True,
    "epochs": 10,
    "batch_size": 48,
    "learning_rate": 5e-5,
    "weight_decay": 0.01,
    "bias_correction": True,
    "warmup": 0.3,
    "decay": "linear",
    "patience": 2,
    "min_gain": 0.001,
    "stop_metric": "weighted_f1",
    "eval_every": 40,
    "stop_in_warmup": True,
}
POSTS, MEDIAN_TOKENS, MEAN_TOKENS = 4263, 14, 26  # of TRAC-2's English training file


class Workload(NamedTuple):
    encoder: str
    rows: Rows
    settings: Mapping[str, Any] = {}  # in place of the paper's

    def family(self, **changes: Any) -> Any:
        return SimpleNamespace(**RECIPE | {"encoder": self.encoder, **self.settings, **changes})

    def dtype(self, device: torch.device) -> torch.dtype:
        return fast_dtype(device) if self.family().precision == "auto" else torch.float32


def english_a(split: str) -> Rows:
    from study.data.benchmarks.catalogue import read_split
    from study.text import normalize, steps_of

    table = read_split("trac2/eng/a", split)
    targets = np.unique(table["label"].to_numpy(str), return_inverse=True)[1]
    return Rows(normalize(list(table["text"]), steps_of("trac")), targets)


def bare(folder: Path) -> Workload:
    """BERT base with random weights, and made-up posts whose lengths are log-normal around the real ones."""
    config, rng = BertConfig(), np.random.default_rng(0)
    markers = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = [f"w{number}" for number in range(config.vocab_size - len(markers))]
    BertTokenizer({token: number for number, token in enumerate(markers + words)}).save_pretrained(folder)
    BertModel(config).save_pretrained(folder)
    lengths = rng.lognormal(np.log(MEDIAN_TOKENS), np.sqrt(2 * np.log(MEAN_TOKENS / MEDIAN_TOKENS)), POSTS)
    texts = [
        " ".join(words[rank % len(words)] for rank in rng.zipf(1.25, max(round(length) - 2, 1)))
        for length in lengths
    ]
    return Workload(str(folder), Rows(texts, rng.integers(3, size=POSTS)))
