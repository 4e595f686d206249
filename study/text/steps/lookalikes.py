"""Letters of other alphabets that pass for Latin ones."""

import unicodedata
from functools import cache

import regex

from study.text.steps.english import is_common, is_word

_ALPHABETS = r"\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Coptic}\p{Lisu}"
_FOREIGN = regex.compile(rf"[{_ALPHABETS}]")
_LATIN = regex.compile(r"\p{Latin}")
_WORD = regex.compile(rf"[\p{{Latin}}{_ALPHABETS}]++")
# Unicode lists the letters that can't be told apart. A reader also accepts these.
_SIMILAR = str.maketrans("вкмнтпиьяшєёїβεηκτχωςμ", "bkmhtnubrweeibenktxwsu")
_MEASURE = regex.compile(r"μ[A-Za-z]{1,3}|[A-Z]{2,}[α-ω]")  # μm, TNFα


def replace_lookalikes(text: str) -> str:
    """Write look-alike letters as the Latin ones that they stand for, in a post that is in Latin letters."""
    if not (_FOREIGN.search(text) and _LATIN.search(text)):
        return text
    words = _WORD.findall(text)
    latin = [word for word in words if _LATIN.search(word)]
    foreign = [word for word in words if not _LATIN.search(word)]
    readings = {word: reading for word in set(latin) if (reading := _mixed_reading(word))}
    mixed = sum(word in readings for word in latin)
    real = sum(not word.translate(_identical()).isascii() for word in foreign)
    if real >= len(latin):
        return text
    for word in set(foreign):
        identical, similar = word.translate(_identical()), _latin(word)
        if mixed > real and (identical.isascii() or is_word(similar)):
            readings[word] = similar
        elif not real and len(latin) > 2 * len(foreign) and word not in "αι" and is_common(identical):
            readings[word] = identical
    return str(_WORD.sub(lambda word: readings.get(word[0], word[0]), text))


def _mixed_reading(word: str) -> str | None:
    if not _FOREIGN.search(word) or _MEASURE.fullmatch(word):
        return None
    reading = _latin(word)
    return None if _FOREIGN.search(reading) else reading


def _latin(word: str) -> str:
    return word.translate(_SIMILAR).translate(_identical())


@cache
def _identical() -> dict[int, str]:
    from confusable_homoglyphs.confusables import confusables_data

    table = {}
    for character, twins in confusables_data.items():
        if _FOREIGN.fullmatch(character) and unicodedata.category(character).startswith("L"):
            for twin in (each["c"] for each in twins):
                if len(twin) == 1 and twin.isascii() and twin.isalpha():
                    # The data files every upright stroke under l.
                    table[ord(character)] = "I" if twin == "l" and character.isupper() else twin
    return table
