"""Undoing the disguises that get a word past a filter."""

import re

from study.text.steps.decorations import drop_invisible, undecorate
from study.text.steps.gaps import HINT_OF_GAPS, close_gaps
from study.text.steps.leet import read_leet
from study.text.steps.lookalikes import replace_lookalikes
from study.text.steps.urls import outside_urls

# Every disguise in ASCII has one of these, and most clean posts have none.
_SUSPECT = re.compile(rf"[0-9@$](?:[A-Za-z$]|(?<=[A-Za-z].))|[!|]\w|{HINT_OF_GAPS.pattern}")
# E-mail addresses, and hosts with no path.
_ADDRESS = re.compile(r"(?<![\w.+-])([\w.+-]++@[\w-]++\.[A-Za-z][\w.-]++|[\w.-]+\.(?:com|org|net)\b)")
# One disguise can hide another. The limit keeps the time linear.
_MOST_LAYERS = 6


def undisguise(text: str) -> str:
    """Write disguised words plainly, and leave everything else as it is."""
    for _ in range(_MOST_LAYERS):
        if text.isascii() and not _SUSPECT.search(text):
            break
        before, text = text, _undo_layer(text)
        if text == before:
            break
    return text


@outside_urls
def _undo_layer(text: str) -> str:
    if not text.isascii():
        plain = replace_lookalikes(undecorate(drop_invisible(text)))
        if plain != text:
            return plain  # It may now show a URL, which the next round spares.
    pieces = _ADDRESS.split(text)
    pieces[::2] = map(_undo_spelling, pieces[::2])
    return "".join(pieces)


def _undo_spelling(text: str) -> str:
    closed = close_gaps(text)
    return read_leet(text) if closed == text else closed
