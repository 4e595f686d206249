"""Which posts a model has seen, as hashes, so that it can know them again without holding their text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from study.core.hashing import digest
from study.core.metrics import Flags, Ints
from study.core.spelling import casefold

SEEN = "seen.npz"


def hashes(texts: Iterable[str]) -> Ints:
    """Hash each post's whole text, apart from its case and its spacing."""
    return np.array([int(digest(casefold(text))[:16], 16) for text in texts], np.uint64)


@dataclass(frozen=True)
class Seen:
    train: Ints
    dev: Ints
    test: Ints
    dev_answers: np.ndarray  # the answer to each dev row, from members that had not seen it
    class_rows: Ints  # in train
    dev_served: np.ndarray | None = None  # as `dev_answers`, at the threshold of an operating point
    # From format 8, a fingerprint of each distinct post, by which its near copies are known too
    train_prints: Ints | None = None
    dev_prints: Ints | None = None
    test_prints: Ints | None = None

    def has(self, texts: Sequence[str], *splits: str) -> Flags:
        """Mark the posts that are copies of one in these splits, by the rule that made the splits."""
        from study.text.copies import are_among, fingerprints  # an ONNX model loads without pandas

        found = np.isin(hashes(texts), np.concatenate([getattr(self, split) for split in splits]))
        if self.train_prints is None:
            return found
        known = np.concatenate([getattr(self, f"{split}_prints") for split in splits])
        return np.asarray(found | are_among(fingerprints(texts), known))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Read the hashes, or return None for a model from a release that kept none."""
        if not (folder / SEEN).is_file():
            return None
        with np.load(folder / SEEN) as arrays:
            return cls(**arrays)

    def save(self, folder: Path) -> None:
        arrays = {name: values for name, values in vars(self).items() if values is not None}
        np.savez_compressed(folder / SEEN, allow_pickle=False, **arrays)
