"""An English word list, which tells a disguised word from a name or a code."""

from functools import cache
from math import inf

# A word's cost is the negative logarithm of its frequency.
_COMMON = 9.5  # about the first thousand words
_FAMILIAR = 13.3  # about the first fifty thousand
_CONTRACTION = 9.0  # The list has these last, however common they are.
_SPOKEN = ("i", "me", "my", "you", "your", "we", "am", "do", "go", "no")  # rarer in the list than in posts
_SPOKEN_COST = 5.5
_STRAY_LETTER = 14.0
_UNKNOWN_LETTER = 20.0
_LONGEST = 18
_MOST_PER_LETTER = 3.2  # English costs about 2, and other languages cut into English words about 4.


def cost(word: str) -> float:
    """Return a word's negative log frequency, which is infinite if the list lacks it."""
    return _costs().get(word.lower().replace("’", "'"), inf)


def is_word(word: str) -> bool:
    return cost(word) < inf


def is_familiar(word: str) -> bool:
    return cost(word) < _FAMILIAR


def is_common(word: str) -> bool:
    return cost(word) < _COMMON


def split_words(letters: str) -> list[str]:
    """Find the likeliest words in a run of letters, or none if it is not English."""
    costs = _costs()
    # Not wordninja's own search, which is ten times slower and deletes letters outside ASCII.
    key = letters.replace("’", "'").encode("ascii", "replace").decode().lower()
    best = [(0.0, 0)]  # for each prefix, its cost and where its last word starts
    for end in range(1, len(key) + 1):
        choice = (best[-1][0] + _UNKNOWN_LETTER, end - 1)
        for start in range(max(0, end - _LONGEST), end):
            if (word := key[start:end]) in costs:
                choice = min(choice, (best[start][0] + costs[word], start))
        best.append(choice)
    if best[-1][0] > _MOST_PER_LETTER * len(key):
        return []
    words, end = [], len(key)
    while end:
        words.append(letters[best[end][1] : end])
        end = best[end][1]
    return words[::-1]


@cache
def _costs() -> dict[str, float]:
    import wordninja

    costs: dict[str, float] = dict(wordninja.DEFAULT_LANGUAGE_MODEL._wordcost)
    costs |= {word: _CONTRACTION for word in costs if "'" in word}
    costs |= dict.fromkeys(_SPOKEN, _SPOKEN_COST)
    return costs | dict.fromkeys("bcdefghjklmnopqrstuvwxyz", _STRAY_LETTER)
