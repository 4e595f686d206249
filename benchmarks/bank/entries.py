"""One model's answers on one table, as a small file that holds no post."""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from benchmarks.bank.tables import FOLDER
from study.core.metrics import Floats

STEPS_PER_NAT = 16  # a log-probability is kept in one byte


class Key(NamedTuple):
    table: str
    candidate: str
    seed: int = 0
    fold: int | None = None  # that a fine-tune leaves out, if it doesn't fit on every row

    @property
    def file(self) -> Path:
        part = self.seed if self.fold is None else f"fold{self.fold}"
        return FOLDER / self.table / f"{self.candidate}-{part}.npz"


class Entry(NamedTuple):
    probabilities: dict[str, Floats]  # for `test`, and out of fold for all of `dev` or for one `fold` of it
    record: dict[str, Any]  # the settings, the processor seconds and the machine's speed

    def save(self, file: Path) -> None:
        surprises = {split: -np.log(each.clip(1e-30)) for split, each in self.probabilities.items()}
        arrays: dict[str, Any] = {
            split: (STEPS_PER_NAT * each).round().clip(0, 255).astype(np.uint8)
            for split, each in surprises.items()
        }
        with (partial := file.with_suffix(".partial")).open("wb") as stream:
            np.savez_compressed(stream, record=json.dumps(self.record).encode(), **arrays)
        partial.replace(file)

    @classmethod
    def load(cls, file: Path) -> Self:
        arrays = dict(np.load(file))
        record = json.loads(arrays.pop("record").item())
        return cls({split: softmax(each / -STEPS_PER_NAT, 1) for split, each in arrays.items()}, record)
