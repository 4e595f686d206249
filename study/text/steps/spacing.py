"""White space."""

from collections.abc import Iterable


def join_apart(pieces: Iterable[str]) -> str:
    """Join the pieces, adding a space only where two would otherwise touch."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and not joined[-1][-1].isspace() and not piece[0].isspace():
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def collapse_spaces(text: str) -> str:
    """Reduce each run of white space to one space, and trim the ends."""
    return " ".join(text.split())
