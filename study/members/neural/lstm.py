"""An LSTM over word vectors, which are pretrained if the spec names a file and learnt if not."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from study.core.hashing import file_digest
from study.members.neural.iterative import IterativeMember
from study.members.neural.settings import LstmFamily
from study.members.rows import Profile
from study.members.words import read_vectors, shared_words, words
from study.text import normalize

if TYPE_CHECKING:
    from study.members.neural.network import Network
    from study.members.neural.recurrent import Recurrent


class Lstm(IterativeMember[LstmFamily]):
    family_type = LstmFamily
    needs = ("torch",)
    takes_pairs = False
    has_vocabulary = True

    @classmethod
    def profile(cls, family: LstmFamily, texts: Sequence[str]) -> Profile:
        posts = [words(text) for text in normalize(texts, family.normalize)]
        lengths, seen = np.array([len(post) for post in posts]), {word for post in posts for word in post}
        if not family.vectors:
            return Profile(lengths=lengths, weight_bytes=4 * len(seen) * family.dimensions)
        vectors = read_vectors(family.vectors, family.vocabulary, seen)
        unknown = sum(word not in vectors for post in posts for word in post) / max(int(lengths.sum()), 1)
        return Profile(file_digest(family.vectors), lengths, unknown, sum(v.nbytes for v in vectors.values()))

    def _forget(self, texts: list[str]) -> bool:
        """Drop unshared words, except the first of a pretrained file, which don't come from the posts."""
        network, shared = cast("Recurrent", self.network), shared_words(texts)
        public, known = self.family.vocabulary if self.family.vectors else 0, list(network.ids)
        network.keep_only([*known[:public], *(word for word in known[public:] if word in shared)])
        return len(network.ids) < len(known)

    def _is_truncated(self, texts: list[str]) -> list[bool]:
        return [len(words(text)) > self.family.max_length for text in texts]

    def _new_network(self, texts: list[str], seed: int) -> "Network":
        from study.members.neural.recurrent import Recurrent

        return Recurrent.for_texts(texts, self.family, self.classes, seed)

    def _saved_network(self, folder: Path) -> "Network":
        from study.members.neural.recurrent import Recurrent

        return Recurrent.load(folder, self.family, self.classes)
