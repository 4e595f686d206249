"""Comparing two spellings of one name or post."""

import unicodedata

INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))


def tidy(name: str) -> str:
    """Remove what a reader can't see: stray spaces, invisible marks and decomposed accents."""
    return " ".join(unicodedata.normalize("NFC", name.translate(INVISIBLE)).split())


def casefold(name: str) -> str:
    """Return the tidied, case-folded form, in which two spellings of one name are equal."""
    return tidy(unicodedata.normalize("NFKC", name)).casefold()
