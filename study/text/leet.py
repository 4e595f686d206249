"""Digits and symbols that stand for letters."""

import re
from functools import lru_cache
from itertools import islice, product

import regex

from study.text.english import cost, is_common, is_familiar, is_word

_LETTERS = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g"},
    **{"@": "a", "$": "s", "!": "i", "|": "li"},
}
_MOST_READINGS = 16
_LONGEST = 30
_TOUCHING = regex.compile(r"[0-9@$!|](?:[\p{Latin}$]|(?<=\p{Latin}[0-9@$]))")
_PART = r"[\p{Latin}0-9@$]"
# A number with its separators is one token, so that no part of 4.50 or 1:15 is read as a word.
_TOKEN = regex.compile(
    rf"(?:{_PART}|_|[!|]{{1,2}}(?={_PART})|(?<={_PART})['’](?={_PART})|(?<=\d)(?:[.,:/-](?=\d)|%)){{1,1000}}+"
)
_READABLE = regex.compile(r"[\p{Latin}013-9@$!|'’]++")
_INSIDE = regex.compile(r"\p{L}[0-9@$!|]++\p{L}")
_QUANTITY = re.compile(
    r"""\$\d+(?:[kmb]|bn|mil+)? | \d+\$+ | [A-Z]{1,3}\$\d* | \d+x\d+ | \d+['’]s
      | \d+(?:st|nd|rd|th|[ap]m|[kmg]b|[kcm]?m|[km]?g|s|k|x|h|p|d|ft|lbs?|mph|mins?|hrs?|yrs?|yo|ish|ers?)""",
    re.VERBOSE,
)
_EXCLAIMED = re.compile(r"([^\W\d]{2,})!+([^\W\d]+)")


def read_leet(text: str) -> str:
    """Read the tokens that are plainly words, and doubtful ones too if the post is full of them."""
    if not _TOUCHING.search(text):
        return text
    tokens = _TOKEN.findall(text)
    mixed = [token for token in tokens if _is_mixed(token)]
    sure = [token for token in mixed if _is_disguised(token)]
    inside = sum(bool(_INSIDE.search(token)) for token in mixed if not token.isupper())
    share = len(mixed) / len(tokens)
    if (
        (sure and len(mixed) > 2 and share > 0.3)
        or (len(sure) > 1 and share > 0.3)
        or (inside > 2 and share > 0.5)
    ):
        used = set("".join(mixed))
        readings = {token: _loose_reading(token, used) for token in set(tokens)}
    else:
        readings = {token: likeliest(token) for token in sure}
    return str(_TOKEN.sub(lambda token: readings.get(token[0], token[0]), text)) if readings else text


@lru_cache(maxsize=2**14)
def likeliest(token: str) -> str:
    """The commonest word that the token can spell, or failing that its first reading."""
    readings = product(*(_LETTERS.get(character, character) for character in token))
    word = min(map("".join, islice(readings, _MOST_READINGS)), key=cost)
    return word.upper() if token.isupper() and sum(map(str.isalpha, token)) > 1 else word


def _is_readable(token: str) -> bool:
    has_stand_in = not token.isalpha() and not _LETTERS.keys().isdisjoint(token)
    return has_stand_in and len(token) <= _LONGEST and bool(_READABLE.fullmatch(token))


def _is_mixed(token: str) -> bool:
    if not _is_readable(token) or not _TOUCHING.search(token) or _QUANTITY.fullmatch(token):
        return False
    exclaimed = _EXCLAIMED.fullmatch(token)
    return not exclaimed or is_word(likeliest(token))


def _is_disguised(token: str) -> bool:
    """Whether the token is a word in disguise whatever surrounds it."""
    word = likeliest(token)
    if _INSIDE.search(token):
        return (
            is_word(word)
            if len(token) > 4
            else is_familiar(word) and not (len(token) < 4 and token.isupper())
        )
    if token.lower() in ("a55", "a$$", "@$$"):
        return True
    # A word beside a number, as in top5 and 5star, is just that.
    letters = token.strip("".join(_LETTERS))
    return len(letters) > 2 and not token.isupper() and is_familiar(word) and not is_familiar(letters)


def _loose_reading(token: str, used: set[str]) -> str:
    if not _is_readable(token):
        return token
    word = likeliest(token)
    if not _is_mixed(token):
        return word if is_common(word) and _LETTERS.keys() & set(token) <= used else token
    return word if is_familiar(word) or len(token) > 3 or _INSIDE.search(token) else token
