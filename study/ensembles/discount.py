"""What a system takes off a long post's odds, as one of many harmless passages looks bad by chance."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats, Ints
from study.text.passages import from_log_odds, lengths_of, log_odds


class Discount(BaseModel):
    """`study.analysis.long_posts` fits it. A negative amount gives back what pooling has diluted."""

    harmless: int | None  # None with several labels
    normalize: tuple[str, ...]  # the text steps after which words are counted
    words: list[int]  # rising. A post that is no longer than the first is left as it is
    amounts: list[list[float]]  # of log-odds, for each of those lengths: one for each label, or one in all

    def lengths(self, posts: Sequence[str]) -> Ints:
        return lengths_of(posts, self.normalize, self.words[-1])

    def apply(self, probabilities: Floats, lengths: Ints) -> Floats:
        is_long, probabilities = lengths > self.words[0], probabilities.copy()
        amounts = [
            np.interp(np.log(lengths[is_long]), np.log(self.words), column)
            for column in np.transpose(self.amounts)
        ]
        probabilities[is_long] = lowered(probabilities[is_long], np.transpose(amounts), self.harmless)
        return probabilities


def lowered(probabilities: Floats, amounts: Floats, harmless: int | None) -> Floats:
    return from_log_odds(log_odds(probabilities, harmless) - amounts, harmless)
