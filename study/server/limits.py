"""What one request to the server may hold."""

import os
from dataclasses import dataclass, fields
from typing import Self

from study.core.errors import UserError


@dataclass(frozen=True)
class Limits:
    bytes: int = 5_000_000  # of a request
    rows: int = 10_000
    characters: int = 50_000  # of a post

    @classmethod
    def stated(cls) -> Self:
        """Read the limits from STUDY_MAX_BYTES, STUDY_MAX_ROWS and STUDY_MAX_CHARACTERS."""
        found = {each.name: os.environ.get(_variable(each.name), str(each.default)) for each in fields(cls)}
        for name, value in found.items():
            if not value.isdecimal() or not int(value):
                raise UserError(f'{_variable(name)} must be a whole number above 0, but is "{value}".')
        return cls(**{name: int(value) for name, value in found.items()})

    def text(self, cell: object, what: str) -> str:
        """Return a post's text, or refuse one that is too long or is no text."""
        if isinstance(cell, list | dict):
            kind = "a list" if isinstance(cell, list) else "an object"
            raise UserError(f"{what} is {kind}. Send each post as one string.")
        if cell is None or cell != cell:  # NaN is how pandas writes a blank
            return ""
        text = cell.decode() if isinstance(cell, bytes) else str(cell)
        self.require("characters", len(text), what)
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UserError(f"{what} holds half of a surrogate pair. Send valid Unicode.") from None
        return text

    def require(self, name: str, size: int, what: str = "The request") -> None:
        if size > (most := getattr(self, name)):
            raise UserError(
                f"{what} has more than {most:,} {name}, which is the limit. "
                f"Send less at once, or start the server with a higher {_variable(name)}."
            )


def _variable(name: str) -> str:
    return f"STUDY_MAX_{name.upper()}"
