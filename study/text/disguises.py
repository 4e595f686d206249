"""Ways to disguise a whole post, to measure how a system copes. They share no table with `undisguise`."""

import re
from collections.abc import Callable
from random import Random

_LEET = {"a": "44@", "e": "3", "i": "11!", "l": "1l", "o": "0", "s": "55$", "t": "7t"}
# Cyrillic first, and then Greek.
_LOOKALIKES = {
    **{"a": "аα", "c": "с", "e": "е", "i": "іι", "j": "ј", "k": "кκ", "o": "оο", "p": "рρ", "s": "ѕ"},
    **{"u": "υ", "v": "ν", "x": "х", "y": "у", "A": "АΑ", "B": "ВΒ", "C": "С", "E": "ЕΕ", "H": "НΗ"},
    **{"I": "ІΙ", "K": "КΚ", "M": "МΜ", "N": "Ν", "O": "ОΟ", "P": "РΡ", "T": "ТΤ", "X": "ХΧ"},
}
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad\ufeff"
# Where A and a are in each style: full-width, bold, bold script, bold Fraktur, monospace and circled.
_STYLES = ("Ａａ", "𝐀𝐚", "𝓐𝓪", "𝕬𝖆", "𝙰𝚊", "Ⓐⓐ")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])(?=[^\W\d_])")


def spaced(text: str) -> str:
    """Put a space between letters, and a wider gap between words."""
    return "   ".join(_BETWEEN_LETTERS.sub(" ", word) for word in text.split())


def dotted(text: str) -> str:
    """Put a dot between letters."""
    return _BETWEEN_LETTERS.sub(".", text)


def leet(text: str) -> str:
    """Write digits and symbols for letters. A 1 may be an i or an l."""
    return _swap(text, _LEET | {letter.upper(): signs.upper() for letter, signs in _LEET.items()})


def invisible(text: str) -> str:
    """Put an invisible character between letters."""
    random = _rng_for(text)
    return _BETWEEN_LETTERS.sub(lambda _: random.choice(_INVISIBLE), text)


def look_alike(text: str) -> str:
    """Write Cyrillic and Greek letters for the Latin ones that they resemble."""
    return _swap(text, _LOOKALIKES)


def decorated(text: str) -> str:
    """Write the letters in one of the styles that a generator of fancy text offers."""
    upper, lower = map(ord, _rng_for(text).choice(_STYLES))
    starts = {ord("A"): upper, ord("a"): lower}
    return text.translate({plain + n: styled + n for plain, styled in starts.items() for n in range(26)})


def _swap(text: str, choices: dict[str, str]) -> str:
    """Substitute letters, keeping to one substitute for each throughout the post, as an evader does."""
    random = _rng_for(text)
    return text.translate({ord(letter): random.choice(signs) for letter, signs in choices.items()})


def _rng_for(text: str) -> Random:
    return Random(text.encode(errors="replace"))


DISGUISES: dict[str, Callable[[str], str]] = {
    "spaced": spaced,
    "dotted": dotted,
    "leet": leet,
    "invisible": invisible,
    "look-alike": look_alike,
    "decorated": decorated,
}
