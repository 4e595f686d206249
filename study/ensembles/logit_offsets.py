"""The logit offsets in systems of formats 5 to 7. None is fitted now, as an author can bring either about."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from study.core.metrics import Floats
from study.ensembles.novelty import ProbeScores
from study.members.probes import IDENTITY
from study.text import normalize, pairs
from study.text.words import word_spans
from study.text.worst_passages import from_log_odds, log_odds


class LengthOffset(BaseModel):
    """An offset that lowers the odds of abuse for a long post."""

    harmless: int | None  # None for a multilabel task
    normalize: tuple[str, ...]  # the text steps after which words are counted
    words: list[int]  # rising. A post that is no longer than the first is left as it is
    amounts: list[list[float]]  # of log-odds, for each of those lengths: one for each label, or one in all

    def apply(self, probabilities: Floats, posts: Sequence[str]) -> Floats:
        texts = normalize((pairs.parts(post)[-1] for post in posts), self.normalize)
        lengths = np.array([len(word_spans(text, self.words[-1])) for text in texts], int)
        is_long, probabilities = lengths > self.words[0], probabilities.copy()
        amounts = [
            np.interp(np.log(lengths[is_long]), np.log(self.words), column)
            for column in np.transpose(self.amounts)
        ]
        probabilities[is_long] = _lowered(probabilities[is_long], np.transpose(amounts), self.harmless)
        return probabilities


class IdentityOffset(BaseModel):
    """An offset that lowers the odds of abuse where the probes see a harmless mention of a group."""

    harmless: int
    families: list[str]
    strength: float  # of the probes' mean log-odds, where those are above 0

    def apply(self, probabilities: Floats, probe_scores: ProbeScores) -> Floats:
        odds = np.mean([probe_scores[family][:, IDENTITY] for family in self.families], 0)
        found, is_mention = probabilities.copy(), odds > 0
        found[is_mention] = _lowered(found[is_mention], self.strength * odds[is_mention, None], self.harmless)
        return found


def _lowered(probabilities: Floats, amounts: Floats, harmless: int | None) -> Floats:
    return from_log_odds(log_odds(probabilities, harmless) - amounts, harmless)
