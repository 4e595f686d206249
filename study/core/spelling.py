"""Comparing two spellings of one name or post."""

import unicodedata

INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))


def tidy(name: str) -> str:
    """Without what a reader can't see: stray spaces, invisible marks, accents stored apart."""
    return " ".join(unicodedata.normalize("NFC", name.translate(INVISIBLE)).split())


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return tidy(unicodedata.normalize("NFKC", name)).casefold()
