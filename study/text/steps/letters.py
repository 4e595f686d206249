"""Case and accents."""

import unicodedata

import regex

from study.text.steps.urls import outside_urls

_ACCENT = r"[\u0300-\u036F\u1AB0-\u1AFF\u1DC0-\u1DFF\uFE20-\uFE2F]"
_ACCENTED = regex.compile(rf"\p{{Latin}}{_ACCENT}++|[^\P{{Latin}}A-Za-z]")
_ONLY_CASED_EMOJI = "\N{CIRCLED LATIN CAPITAL LETTER M}"


def lower(text: str) -> str:
    return _ONLY_CASED_EMOJI.join(piece.lower() for piece in text.split(_ONLY_CASED_EMOJI))


@outside_urls
def strip_accents(text: str) -> str:
    """Remove accents from Latin letters. In other scripts, marks spell the word."""
    # One letter at a time, because NFD takes quadratic time on a long run of marks.
    return str(_ACCENTED.sub(lambda match: unicodedata.normalize("NFD", match[0][0])[0], text))
