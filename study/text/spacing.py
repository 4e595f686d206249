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
