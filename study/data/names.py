"""How the names of columns and labels are compared, and the names that columns usually have."""

import unicodedata
from collections.abc import Iterable

TEXT_NAMES = frozenset(
    {"text", "body", "comment", "content", "message", "post", "review", "sentence", "tweet"}
)
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "classification", "decision", "gold", "target", "verdict"}
)
FAMILIAR_NAMES = TEXT_NAMES | LABEL_NAMES | {"id"}
INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
MOST_LISTED = 20


def tidy(name: str) -> str:
    """Without what a reader can't see: stray spaces, invisible marks, accents stored apart."""
    return " ".join(unicodedata.normalize("NFC", name.translate(INVISIBLE)).split())


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def listed(names: Iterable[str]) -> str:
    """Names for a message, which stays short however many and long they are."""
    names = list(names)
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(name[:60] for name in names[:MOST_LISTED]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
