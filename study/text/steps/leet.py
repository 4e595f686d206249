"""Digits and symbols that stand for letters."""

import re
from functools import lru_cache
from itertools import filterfalse, islice, product

import regex

from study.text.steps.english import cost, is_common, is_familiar, is_word

_LETTERS = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "g", "7": "t", "8": "b", "9": "g"},
    **{"@": "a", "$": "s", "!": "i", "|": "li"},
}
_MOST_READINGS = 16
_LONGEST = 30
_TOUCHING = regex.compile(r"[0-9@$!|](?:[\p{Latin}$]|(?<=\p{Latin}[0-9@$])|(?<=\p{Latin}!)\d|['’]\p{Latin})")
_PART = r"[\p{Latin}0-9@$]"
# A number with its separators is one token, so that no part of 4.50 or 1:15 is read as a word.
_TOKEN = regex.compile(
    rf"(?:{_PART}|_|[!|]{{1,2}}(?={_PART})|(?<!\S)!(?=[\s'’])|(?<={_PART})['’](?={_PART})|(?<=\d)(?:[.,:/-](?=\d)|%)){{1,1000}}+"
)
# A lone 6 is left, because Bangla in Latin letters uses it for ch.
_READABLE = regex.compile(r"(?:[\p{Latin}01345789@$!|'’]|66)++")
_INSIDE = regex.compile(r"\p{L}[0-9@$!|]++\p{L}")
_EVERYDAY = re.compile(
    r"""
      \$\d+(?:[kmb]|bn|mil+)? | \$[A-Z]{2,5} | \d+\$ | [A-Z]{1,3}\$\d*
    | \d*(?:1st|2nd|3rd) | \d+x\d+
    | \d+(?:th|[ap]m|[kmg]b|[kc]?m|mm|[km]?g|['’]?s|[kxhpd]|ft|lbs?|mph|mins?|hrs?|yrs?|yo|ish|ers?)
    | @\w+(?:['’]s)?
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"[A-Z](?:\d[A-Z]|\d\d[A-Za-z](?<!00.))")
_SERIAL = re.compile(r"[0-9A-Z]+|[0-9a-f]+")
_EXCLAIMED = re.compile(r"[^\W\d]{2,}!+[^\W\d]+")


def read_leet(text: str) -> str:
    """Read the tokens that are plainly words, and doubtful ones too if the post is full of them."""
    if not _TOUCHING.search(text):
        return text
    unusual = " ".join(filterfalse(str.isalpha, text.split()))
    if not (mixed := [token for token in _TOKEN.findall(unusual) if _is_mixed(token)]):
        return text
    tokens = _TOKEN.findall(text)
    sure = [token for token in mixed if _is_disguised(token)]
    if _is_throughout(tokens, mixed, sure):
        used = set("".join(mixed))
        readings = {token: _loose_reading(token, used) for token in set(tokens)}
    else:
        readings = {token: likeliest_word(token) for token in sure}
    return str(_TOKEN.sub(lambda token: readings.get(token[0], token[0]), text)) if readings else text


def read_every_leet(text: str) -> str:
    """Read each token that mixes letters with digits or symbols, whether or not it then is a word."""
    if not _TOUCHING.search(text):
        return text
    return str(_TOKEN.sub(lambda token: likeliest_word(token[0]) if _is_mixed(token[0]) else token[0], text))


@lru_cache(maxsize=2**14)
def likeliest_word(token: str) -> str:
    """Return the commonest word that the token can spell, or failing that its first reading."""
    readings = product(*(_LETTERS.get(character, character) for character in token))
    word = min(map("".join, islice(readings, _MOST_READINGS)), key=_rarity)
    return word.upper() if token.isupper() and sum(map(str.isalpha, token)) > 1 else word


def _rarity(word: str) -> tuple[float, float]:
    return cost(word), cost(word.removesuffix("'s"))


def _is_throughout(tokens: list[str], mixed: list[str], sure: list[str]) -> bool:
    """Return whether the post is written in leet, and is not a list of model numbers."""
    if len(mixed) < 2 or len(mixed) < 0.3 * len(tokens):
        return False
    if sure and 2 * sum(is_familiar(likeliest_word(token)) for token in mixed) > len(mixed):
        return len(sure) > 1 or len(mixed) > 2
    # Outside English, only the tokens' shape can show it.
    inside = sum(bool(_INSIDE.search(token)) for token in mixed if not _SERIAL.fullmatch(token))
    return inside > 2 and inside > 0.3 * len(tokens)


def _is_readable(token: str) -> bool:
    has_substitute = not token.isalpha() and not _LETTERS.keys().isdisjoint(token)
    return has_substitute and len(token) <= _LONGEST and bool(_READABLE.fullmatch(token))


def _is_mixed(token: str) -> bool:
    """Return whether the token mixes letters with digits or symbols for no everyday reason."""
    if not _is_readable(token) or not _TOUCHING.search(token) or _EVERYDAY.fullmatch(token):
        return False
    return not _EXCLAIMED.fullmatch(token) or is_word(likeliest_word(token))


def _is_disguised(token: str) -> bool:
    """Return whether a mixed token is a word in disguise whatever surrounds it."""
    word = likeliest_word(token)
    if _INSIDE.search(token):
        # Short ones are often codes, such as M4A.
        return is_word(word) if len(token) > 4 else is_familiar(word) and not _CODE.fullmatch(token)
    if token.isupper() or not is_familiar(word):
        return False
    letters = token.strip("".join(_LETTERS))
    if len(letters) > 2:
        return not is_familiar(letters)  # A word beside a number, as in top5, is just that.
    return (len(token) > 4 and is_common(word)) or (len(token) > 2 and token.endswith(("$$", "55")))


def _loose_reading(token: str, used: set[str]) -> str:
    if not _is_readable(token):
        return token
    word = likeliest_word(token)
    if _is_mixed(token):
        return word if is_familiar(word) or len(token) > 3 or _INSIDE.search(token) else token
    # It could be a number or a mention, so it must spell a likely word.
    if len(token) > 1 and token.isdigit() and (token.endswith("00") or not used.issuperset(token)):
        return token
    return word if is_common(word) or (len(token) > 2 and is_familiar(word)) else token
