"""The fastText library's supervised classifier (Joulin et al., 2016)."""

import struct
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np
from pydantic import Field

from study.core.errors import UserError
from study.members.base import Family, Member
from study.members.rows import Log, Outputs, Profile, Rows, Seeds
from study.members.words import shared_words, words
from study.text import pairs
from study.text.identifiers import without_identifiers

LABEL, END, FILE = "__label__", "</s>", "fasttext.bin"
BUCKETS = 200_000  # for word n-grams; the library's 2 million would make every member 800 MB


class FastTextFamily(Family):
    dimensions: int = Field(100, ge=1)
    epochs: int = Field(5, ge=1)
    learning_rate: float = Field(0.1, gt=0)
    word_ngrams: int = Field(1, ge=1)

    def describe(self) -> str:
        return "fastText"


class FastText(Member[FastTextFamily]):
    family_type = FastTextFamily
    needs = ("fasttext-community",)
    supports_multilabel = False
    has_vocabulary = True

    @classmethod
    def profile(cls, family: FastTextFamily, texts: Sequence[str]) -> Profile:
        _library()
        rows = len({word for text in texts for word in words(text)})
        if family.word_ngrams > 1:
            rows += BUCKETS
        return Profile(weight_bytes=4 * rows * family.dimensions)

    def _fit(self, train: Rows, holdout: Rows, seeds: Seeds, log: Log) -> None:
        train = train.take(np.random.default_rng(seeds.order).permutation(len(train)))  # it never shuffles
        shared = _shared(train.texts)
        lines = []
        for text, target in zip(train.texts, train.targets, strict=True):
            kept = [word for word in _line(without_identifiers(text)).split() if word in shared]
            lines.append(f"{LABEL}{target} {' '.join(kept)}\n")
        with TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text("".join(lines), "utf-8")
            self.model = _library().train_supervised(
                str(path),
                dim=self.family.dimensions,
                epoch=self.family.epochs,
                lr=self.family.learning_rate,
                wordNgrams=self.family.word_ngrams,
                bucket=BUCKETS,
                seed=seeds.head,
                thread=1,  # its threads race, so more would not repeat
                verbose=0,
            )

    def _forget(self, texts: list[str]) -> bool:
        """Rename unshared words in the saved file, so no post spells them. fastText can't edit a model."""
        shared, (known, counts) = {END, *_shared(texts)}, self.model.get_words(include_freq=True)
        renamed = [word if word in shared else f"<{number}>" for number, word in enumerate(known)]
        tails = [b"\0" + struct.pack("<qb", count, 0) for count in counts]  # of each word's entry
        before = b"".join(word.encode() + tail for word, tail in zip(known, tails, strict=True))
        after = b"".join(word.encode() + tail for word, tail in zip(renamed, tails, strict=True))
        with TemporaryDirectory() as folder:
            self._save(Path(folder))
            (file := Path(folder, FILE)).write_bytes(file.read_bytes().replace(before, after, 1))
            self._load(Path(folder))
        return before != after

    def _predict(self, texts: list[str]) -> Outputs:
        probabilities = np.zeros((len(texts), self.classes))
        found = self.model.predict(list(map(_line, texts)), -1)
        for row, labels, shares in zip(probabilities, *found, strict=True):
            row[[int(label.removeprefix(LABEL)) for label in labels]] = shares
        return Outputs(probabilities / probabilities.sum(1, keepdims=True))

    def _save(self, folder: Path) -> None:
        self.model.save_model(str(folder / FILE))

    def _load(self, folder: Path) -> None:
        self.model = _library().load_model(str(folder / FILE))


def _library() -> ModuleType:
    try:
        return import_module("fasttext")
    except ImportError as error:
        raise UserError(
            f"A `fasttext` family needs the fastText library, which can't be imported here ({error}).\n"
            "Run `pip install fasttext-community`, which needs a C++ compiler on a platform without its "
            "wheel, or use a `linear` family instead."
        ) from None


def _shared(texts: list[str]) -> set[str]:
    """Return the words that a member may keep, as `_line` spells them."""
    firsts, _, lasts = zip(*(text.rpartition(pairs.JOINT) for text in texts), strict=True)
    return {*(f"first_{word}" for word in shared_words(firsts)), *shared_words(lasts)}


def _line(text: str) -> str:
    """Return a post as lower-cased words and symbols with spaces between, so none is a label or `END`."""
    *firsts, last = pairs.parts(text)
    return " ".join([*(f"first_{word}" for first in firsts for word in words(first)), *words(last)])
