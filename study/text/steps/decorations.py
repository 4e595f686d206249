"""Invisible characters, and letters that are drawn in another style."""

import unicodedata
from functools import cache

import regex

_SHAPED = r"[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Han}\p{Common}\p{Inherited}\p{DI}]]"
_UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_SHAPING = r"[\p{Join_Control}\p{Bidi_Control}\p{Variation_Selector}\u180E]"
_INVISIBLE = regex.compile(
    rf"""
    (?=\p{{DI}}) (?:
        (   (?<=[\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\p{{Regional_Indicator}}])
            [\u200D\uFE0E\uFE0F\U000E0020-\U000E007F]++
          | \uFE0F (?=\u20E3)
          | (?<=\p{{Han}}) \p{{Variation_Selector}}
          | (?<={_SHAPED}) {_SHAPING}++ | {_SHAPING}{{1,3}} (?={_SHAPED})
          | (?<={_UNSPACED}) \u200B  # It separates their words.
        ) | .
    )""",
    regex.VERBOSE | regex.V1,
)
_ANY_INVISIBLE = regex.compile(r"\p{DI}")
_BLANKS = str.maketrans("\u3164\uffa0", "  ")  # Hangul fillers are invisible, but take up room.
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_DIRECTION = regex.compile(r"\p{Bidi_Control}")

_MARK = r"[\u0300-\u036F\u0488\u0489\u1AB0-\u1AFF\u1DC0-\u1DFF\u20D0-\u20E2\u20E4-\u20F0\uFE20-\uFE2F]"
_LINE = r"[\u0332-\u0338]"
_NO_ACCENT = rf"[{_LINE}\u033C-\u033F\u0346-\u0357\u0359-\u035B\u0363-\u036F\u0488\u0489\u20D8-\u20E2]"
_MARKS = regex.compile(rf"{_MARK}++")
_DEFACED = regex.compile(rf"[\p{{Latin}}0-9](?:{_MARK}{{3}}|{_MARK}?{_NO_ACCENT})", regex.V1)
_MARKED_WORD = regex.compile(rf"(?<!\S)(?=\S*?{_MARK})\S++")
_STRUCK = regex.compile(rf"(?<=[\s\p{{P}}]){_LINE}++")

_STYLED = regex.compile(
    r"[\u0250-\u02AF\u1D00-\u1D22\u2102-\u2149\u249C-\u24E9\uA730\uA731\uA7AF\uFF21-\uFF3A\uFF41-\uFF5A"
    r"\U0001D400-\U0001D7FF\U0001F110-\U0001F189](?![\uFE0E\uFE0F])"
)
_STYLED_NAME = regex.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|LATIN SMALL LETTER SCRIPT"
    r"|(?:PARENTHESIZED|NEGATIVE \w+) LATIN \w+ LETTER) (\w)"
)
_INNOCENT = regex.compile(r"[\p{Emoji}ɪ]")
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x3000: ord(" ")}


def drop_invisible(text: str) -> str:
    """Remove the invisible characters that neither an emoji nor a script needs."""
    if not _ANY_INVISIBLE.search(text):
        return text
    has_direction = _RIGHT_TO_LEFT.search(text)

    def needed(match: regex.Match) -> str:
        return str(match[0]) if match[1] or (has_direction and _DIRECTION.match(match[0])) else ""

    return str(_INVISIBLE.sub(needed, text.translate(_BLANKS)))


def undecorate(text: str) -> str:
    """Write styled, struck and defaced Latin letters as plain ones."""
    styled = {each for each in set(_STYLED.findall(text)) if _plain_letter(each) != each}
    # Some are also emoji or ordinary letters of other languages, and prove nothing by themselves.
    if not all(map(_INNOCENT.match, styled)):
        text = _STYLED.sub(lambda match: _plain_letter(match[0]), text)
        if not _EAST_ASIAN.search(text):
            text = text.translate(_NARROW)
    if _MARKS.search(text) and _DEFACED.search(text):
        text = _STRUCK.sub("", _MARKED_WORD.sub(_strip_marks, text))
    return text


def _strip_marks(word: regex.Match) -> str:
    return str(_MARKS.sub("", word[0]) if _DEFACED.search(word[0]) else word[0])


@cache
def _plain_letter(character: str) -> str:
    normalized = unicodedata.normalize("NFKC", character)
    if len(normalized) == 1 and normalized.isascii():
        return normalized
    # Unicode relates the others to their letters by name only.
    name = _STYLED_NAME.fullmatch(unicodedata.name(character, ""))
    if not name:
        return character
    return str(name[1].lower() if "SMALL" in name[0] else name[1])
