"""The `normalize` command."""

import sys

from study import text
from study.core.errors import UserError


def normalize(recipe: list[str]) -> None:
    """Write each line of standard input as a member with this recipe would see it."""
    try:
        steps = text.steps_of(recipe)
    except ValueError as error:
        raise UserError(str(error)) from None
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            [normalized] = text.normalize([line.decode("utf-8-sig").rstrip("\r\n")], steps)
        except UnicodeDecodeError:
            raise UserError(f"Line {number} of the input is not UTF-8. Save the file as UTF-8.") from None
        # Decoding an entity can bring a line break in, and one line in must be one line out.
        sys.stdout.buffer.write(" ".join(normalized.splitlines()).encode() + b"\n")
        sys.stdout.buffer.flush()
