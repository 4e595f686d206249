"""Counting a post's words, in any script."""

from itertools import islice

import regex

_HAN = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = regex.compile(rf"[{_HAN}]|[^\s{_HAN}]{{1,20}}")  # in a script without spaces, a short piece


def count_words(post: str) -> int:
    return sum(1 for _ in WORD.finditer(post))


def word_spans(text: str, most: int) -> list[tuple[int, int]]:
    """Return where each of the `most` first words starts and ends."""
    return [word.span() for word in islice(WORD.finditer(text), most)]
