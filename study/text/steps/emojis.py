"""Emoji, each taken as a whole sequence."""

from functools import cache

import regex

from study.text.steps.spacing import join_apart

# The shape of a sequence (Unicode TS 51) and not a list of them, so that unlisted ones stay whole too.
_ELEMENT = regex.compile(
    r"""
      \p{Regional_Indicator}{1,2}\uFE0F?
    | [0-9#*]\uFE0F?\u20E3
    | [\p{Extended_Pictographic}\p{Emoji_Modifier}]
      [\p{Emoji_Modifier}\uFE0E\uFE0F\U000E0020-\U000E007F]*+
    """,
    regex.VERBOSE,
)
_LINK = rf"\u200D\uFE0F?(?:{_ELEMENT.pattern})?"
# Links are taken in possessive batches: regex holds memory for each repeat, and raises when it has too much.
_SEQUENCE = regex.compile(rf"((?:{_ELEMENT.pattern})(?:(?:{_LINK}){{1,1000}}+)*+)", regex.VERBOSE)
_UNSTYLED = str.maketrans("", "", "\ufe0e\ufe0f")


def space_emoji(text: str) -> str:
    """Set each emoji apart from its neighbours."""
    return text if text.isascii() else join_apart(_SEQUENCE.split(text))


def name_emoji(text: str) -> str:
    """Replace each emoji with its English name, set apart from its neighbours."""
    pieces = _SEQUENCE.split(text)
    pieces[1::2] = map(_name, pieces[1::2])
    return join_apart(pieces)


def _name(sequence: str) -> str:
    """Name a sequence as a whole, or failing that by its parts."""
    sequence = sequence.translate(_UNSTYLED)
    if sequence in _names():
        return _names()[sequence]
    if "\u200d" in sequence:
        return " ".join(map(_name, _ELEMENT.findall(sequence)))
    return join_apart(_names().get(character, character) for character in sequence)


@cache
def _names() -> dict[str, str]:
    import emoji

    return {
        sequence.translate(_UNSTYLED): entry["en"].strip(":").replace("_", " ").lower()
        for sequence, entry in emoji.EMOJI_DATA.items()
    }
