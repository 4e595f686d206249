"""The spellings of labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations

from study.data.names import fold, tidy

WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
SHORTEST_WORD = 5  # shorter labels are often codes that differ by one letter on purpose: NAG, CAG
COMPARED = 60  # characters
RARE = 0.2  # a slip of the finger is much rarer than the word that was meant


def respell(counts: Mapping[str, int], known: Mapping[str, str]) -> dict[str, str]:
    """The label that each spelling stands for: a `known` one, else its own commonest spelling."""
    chosen = {_key(label): label for label in known.values()}
    tidied: Counter[str] = Counter()
    for spelling, count in counts.items():
        tidied[tidy(spelling)] += count
    for spelling in sorted(tidied, key=lambda spelling: (-tidied[spelling], spelling)):
        chosen.setdefault(_key(spelling), spelling)
    return {spelling: chosen[_key(spelling)] for spelling in counts}


def near_identical(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Pairs of labels that differ only in punctuation, or by what looks like a slip of the finger."""
    words = {label: re.sub(r"(?<=\D)[\s_.,;:!'\"-]+|^['\"]", "", fold(label))[:COMPARED] for label in counts}
    alike = defaultdict(set)
    for label, word in words.items():
        alike[word].add(label)
        if len(word) >= SHORTEST_WORD and not any(map(str.isdigit, word)):
            for place in range(len(word)):
                alike[word[:place] + word[place + 1 :]].add(label)
    pairs = {pair for labels in alike.values() for pair in combinations(sorted(labels), 2)}
    return sorted(
        (one, other)
        for one, other in pairs
        if words[one] == words[other]
        or min(counts[one], counts[other]) <= RARE * max(counts[one], counts[other])
    )


def _key(spelling: str) -> str:
    key = fold(spelling)
    if number := WHOLE_NUMBER.fullmatch(key):
        return number[1]
    return key.removesuffix(".") or key
