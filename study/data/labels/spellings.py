"""Merging the spellings of one label, and spotting labels that look like typos of each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations

from study.core.spelling import casefold, tidy

WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
SHORTEST_WORD = 5  # shorter labels are often codes that differ by one letter on purpose: NAG, CAG
COMPARED = 60  # characters
RARE = 0.2  # a typo is much rarer than the word that was meant


def respell(counts: Mapping[str, int], known: Mapping[str, str]) -> dict[str, str]:
    """Map each spelling to its label: a `known` one, or else its commonest variant."""
    keys = _keys([*known.values(), *counts, *map(tidy, counts)])
    chosen = {keys[label]: label for label in known.values()}
    tidied: Counter[str] = Counter()
    for spelling, count in counts.items():
        tidied[tidy(spelling)] += count
    for spelling in sorted(tidied, key=lambda spelling: (-tidied[spelling], spelling)):
        chosen.setdefault(keys[spelling], spelling)
    return {spelling: chosen[keys[spelling]] for spelling in counts}


def near_identical(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Return the pairs of labels that differ only in punctuation, or by what looks like a typo."""
    words = {
        label: re.sub(r"(?<=\D)[\s_.,;:!'\"-]+|^['\"]", "", casefold(label))[:COMPARED] for label in counts
    }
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


def _keys(spellings: list[str]) -> dict[str, str]:
    """Map each spelling to a case-folded key. The others show whether an I is the capital of Turkish ı."""
    keys = {spelling: _key(spelling) for spelling in spellings}
    plain = {key for spelling, key in keys.items() if "I" not in spelling}
    dotless = sorted({key for key in plain if "ı" in key}, reverse=True)
    for spelling in filter(lambda spelling: "I" in spelling, keys):
        turkish = _key(tidy(spelling).replace("I", "ı"))
        if turkish in plain or "ı" in spelling or "İ" in tidy(spelling):
            keys[spelling] = turkish
        elif keys[spelling] not in plain:  # capitalised by a program that knows no Turkish
            matches = (key for key in dotless if key.replace("ı", "i") == keys[spelling])
            keys[spelling] = next(matches, keys[spelling])
    return keys


def _key(spelling: str) -> str:
    key = casefold(spelling).replace("i\N{COMBINING DOT ABOVE}", "i")  # which is how İ folds
    if number := WHOLE_NUMBER.fullmatch(key):
        return number[1]
    return key.removesuffix(".") or key
