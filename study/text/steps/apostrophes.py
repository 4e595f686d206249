"""English contractions."""

from functools import cache

import regex

from study.text.steps.urls import outside_urls

_WORD = regex.compile(r"(?<![\w@])\w++['\u2019][\w'\u2019]*\w")
# The library expands these too, but they are as often possessives, or are words in their own right.
_KEPT = {"everyone's", "somebody's", "someone's", "something's", "ma'am", "o'clock"}


@outside_urls
def expand_contractions(text: str) -> str:
    """Write out the contractions that have an apostrophe inside them, keeping their case."""
    return str(_WORD.sub(lambda match: _expand(match[0]), text))


def _expand(word: str) -> str:
    expansion = _expansions().get(word.lower().replace("\u2019", "'"))
    if expansion is None:
        return word
    if word.isupper():
        return expansion.upper()
    return expansion.capitalize() if word[0].isupper() else expansion


@cache
def _expansions() -> dict[str, str]:
    import contractions

    # Its table and not its fix(), which also rewrites parts of words.
    table = contractions.contractions_dict
    return {short.lower(): full.lower() for short, full in table.items() if short not in _KEPT}
