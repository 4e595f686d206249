"""Hashtags."""

from functools import lru_cache

import regex

from study.text.steps.urls import outside_urls

_HASHTAGS = regex.compile(
    r"""
    (?: (?<![\w#]) | (?<=\p{Ll}{2}) (?=\#\p{Lu}) )  # Inside a word, # is more often a mask: f#ck.
    (?! (?<=&) \#[xX] )                             # An entity.
    \#++ (?=[\d_]*+\p{L}) [\w'\u2019#]*\w           # Tags that touch are taken together.
    """,
    regex.VERBOSE,
)
_BOUNDARY = regex.compile(
    r"""
      [#_]++
    | (?<=\p{Ll}) (?<!Mc) (?=\p{Lu})
    | (?<=\p{Lu}) (?=\p{Lu}\p{Ll}) (?!.s(?!\p{Ll}))  # NFLDraft, but not DVDs.
    | (?<=\p{Latin}) (?=\d)
    | (?<=\d) (?=\p{Latin}) (?!(?:st|nd|rd|th|s)(?!\p{Ll}))
    """,
    regex.VERBOSE,
)
# wordninja deletes all but ASCII, and shreds acronyms and names, which are short and have capitals.
# The upper bound keeps it from spending many seconds on a huge tag.
_RUN_TOGETHER = regex.compile(r"[a-z]{4,100}|[A-Z]{6,100}|[A-Z][a-z]{9,99}")
_SHORT_WORD = regex.compile(r"a|i|a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]|my|o[fhknr]|u[kps]", regex.IGNORECASE)


@outside_urls
def split_hashtags(text: str) -> str:
    """Replace each hashtag with its words."""
    return str(_HASHTAGS.sub(_words, text))


def _words(match: regex.Match) -> str:
    words = " ".join(map(_segment, filter(None, _BOUNDARY.split(match[0]))))
    touches_a_word = match.string[match.start() - 1 : match.start()].isalpha()
    return f" {words}" if touches_a_word else words


@lru_cache(maxsize=2**14)
def _segment(piece: str) -> str:
    """Guess the words where no capital, digit or underscore marks them."""
    if not _RUN_TOGETHER.fullmatch(piece):
        return piece
    import wordninja

    words = wordninja.split(piece)
    # A stray letter or two, as in "br exit", means that the dictionary lacks the word.
    plausible = all(len(word) > 2 or _SHORT_WORD.fullmatch(word) for word in words)
    return " ".join(words) if plausible else piece
