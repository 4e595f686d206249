"""The check that keeps added words from hiding abuse: no post passes unmarked if a part of it is flagged."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Flags, Ints
from study.text import normalize, pairs
from study.text.filler import without_filler
from study.text.sentences import Sentences

LONGEST_TRIMMED = 60  # words of a post that is also read without its first sentence, and without its last


class PassageCheck(BaseModel, frozen=True):
    """A check of each passage at the post's own threshold, whatever the length, which an author controls."""

    harmless: int | None  # None for a multilabel task, where a post passes if it gets none
    shortest: int  # of a passage, in words
    size: int
    most: int  # words that are read of a post

    def split(self, posts: Sequence[str]) -> tuple[list[str], Ints]:
        """Return the passages to be answered alone, and the position of each one's post."""
        found = list(map(self._passages, posts))
        return list(chain(*found)), np.repeat(np.arange(len(posts)), list(map(len, found))).astype(int)

    def _passages(self, post: str) -> list[str]:
        *context, text = pairs.parts(post)
        sentences = Sentences(text := without_filler(normalize([text], "undisguise")[0], self.most))
        parts = sentences.passages(self.shortest, self.size)
        parts += sentences.trimmed(self.shortest) if len(sentences.words) <= LONGEST_TRIMMED else []
        return [pairs.joined(*context, part) for part in dict.fromkeys(parts) if part != text]

    def reviews(self, answers: Ints, passage_answers: Ints, owners: Ints) -> Flags:
        """Mark the posts that pass although one of their passages is flagged."""
        has_flagged = np.isin(np.arange(len(answers)), owners[self._flagged(passage_answers)])
        return np.asarray(has_flagged & ~self._flagged(answers))

    def _flagged(self, answers: Ints) -> Flags:
        return np.asarray(answers.any(1) if self.harmless is None else answers != self.harmless)
