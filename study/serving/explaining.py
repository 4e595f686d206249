"""The words that drove an answer: those whose removal most lowers its odds. It asks only the whole system."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import regex

from study.core.metrics import Floats
from study.text.pairs import JOINT, joined, parts

Probabilities = Callable[[Sequence[str]], Floats]

# A script that puts no space between words is read in short pieces, and neighbours are joined afterwards.
HAN = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{HAN}--{UNSPACED}]+"
WORD = regex.compile(
    rf"{HAN}|(?:(?={UNSPACED})\X){{1,3}}|{LETTERS}(?:['’]{LETTERS})*|(?=[^\s{JOINT}])\X", regex.V1
)
READ, STRETCHES = 10_000, 10  # characters whose words are tried, and how many such are compared for that
TRIES = 48  # removals in one round. A post with more words loses them in groups first
MOST_WORDS = 5
LEAST_SHARE = 0.2  # of the strongest word's effect


def explanation(probabilities: Probabilities, text: str, label: int) -> str:
    """Return the driving words as the post spells them, strongest first, with commas between."""
    text = _most_influential_stretch(probabilities, text, label)
    ranks = {word: rank for rank, word in enumerate(driving_words(probabilities, text, label))}
    phrases: list[tuple[int, int, int]] = []  # rank, start and end
    for match in WORD.finditer(text):
        if (rank := ranks.get(match[0].casefold())) is not None:
            joins = phrases and phrases[-1][2] == match.start()
            earlier, start, _ = phrases.pop() if joins else (rank, *match.span())
            phrases.append((min(rank, earlier), start, match.end()))
    shown: dict[str, str] = {}
    for _, start, end in sorted(phrases):
        shown.setdefault(text[start:end].casefold(), text[start:end])
    return ", ".join(shown.values())


def driving_words(probabilities: Probabilities, text: str, label: int) -> list[str]:
    candidates = words_of(text)
    while candidates:
        size = -(-len(candidates) // TRIES)
        groups = [candidates[start : start + size] for start in range(0, len(candidates), size)]
        effects = _effects(probabilities([without(text, group) for group in [[], *groups]]), label)
        order = np.argsort(-effects, kind="stable")
        if size == 1:
            return [candidates[at] for at in order[:MOST_WORDS] if effects[at] > LEAST_SHARE * effects.max()]
        candidates = [word for at in order[: max(TRIES // size, MOST_WORDS)] for word in groups[at]]
    return []


def _most_influential_stretch(probabilities: Probabilities, text: str, label: int) -> str:
    """Cut a very long post to the stretch whose removal matters most. A pair keeps its first text."""
    if len(text) <= READ:
        return text
    *context, last = parts(text)
    context = [first[: READ // 2] for first in context]
    size = READ - sum(map(len, context))
    last = last[: size * STRETCHES]
    starts = range(0, max(len(last), 1), size)
    rests = [last, *(last[:at] + last[at + size :] for at in starts)]
    at = starts[abs(_effects(probabilities([joined(*context, rest) for rest in rests]), label)).argmax()]
    return joined(*context, last[at : at + size])


def _effects(found: Floats, label: int) -> Floats:
    """Return how far each later row's log-odds lie under the first row's."""
    odds = np.log(found[:, label] + 1e-12) - np.log(np.delete(found, label, 1).sum(1) + 1e-12)
    return np.asarray(odds[0] - odds[1:])


def words_of(text: str) -> list[str]:
    """Return the distinct words, since a repeated word has an effect only when every use is removed."""
    return list(dict.fromkeys(word.casefold() for word in WORD.findall(text)))


def without(text: str, words: Collection[str]) -> str:
    rest = WORD.sub(lambda match: "" if match[0].casefold() in words else match[0], text)
    return str(regex.sub(" {2,}", " ", rest).strip())
