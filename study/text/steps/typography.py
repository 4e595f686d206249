"""The differences that a phone's or a word processor's autocorrection makes to the same post."""

import unicodedata

import regex

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—―", "-")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
    | {"…": "..."}
)
# NFC takes quadratic time on a run of marks, and no language stacks this many.
_WITHIN_LONG_RUN = regex.compile(r"(?<=\p{M}{30})(?=\p{M})")


def unify_typography(text: str) -> str:
    """Compose accents, and write quotes, dashes, ellipses and no-break spaces as a keyboard does."""
    if text.isascii():
        return text
    pieces = _WITHIN_LONG_RUN.split(text.translate(_PLAIN))
    return "".join(unicodedata.normalize("NFC", piece) for piece in pieces)
