"""Garbled text, such as cafÃ©, which is UTF-8 that was read in another encoding."""

import re
from collections.abc import Iterator

from study.core.errors import UserError
from study.data.names import pluralize
from study.data.tables.cells import Row

BY_CHANCE = 0.1  # of the rows in an old encoding, at most, are also UTF-8
NO_LETTER = re.compile("[\x80-\x9f]")  # control characters, which a wrong encoding makes of letters


def is_garbled(text: str, encoding: str) -> bool:
    try:
        return not text.isascii() and text.encode(encoding).decode() != text
    except UnicodeError:
        return False


def check_encoding(rows: Iterator[Row], encoding: str, file: str) -> Iterator[Row]:
    """Yield the rows, and refuse a guessed encoding that garbles them, as one bad byte in UTF-8 can cause."""
    garbled = sound = first = senseless = 0
    for number, cells in rows:
        if is_garbled(text := " ".join(cells), encoding):
            garbled += 1
        elif not text.isascii():
            sound, first = sound + 1, first if sound else number
            senseless += bool(NO_LETTER.search(text))
        yield number, cells
    if garbled > BY_CHANCE * (garbled + sound):
        place = f"row {first}" if first else "the header" if sound else "a line outside the table"
        more = f", like {sound - 1:,} more" if sound > 1 else ""
        raise UserError(
            f"{file}: {place} is not UTF-8{more}. The file was "
            f"therefore read as {encoding}, which garbles {pluralize(garbled, 'row')}.\n"
            f"Mend that and save the file as UTF-8. If the file is all in one encoding, state it, as in "
            f"`encoding: {encoding}`."
        )
    if senseless > sound / 2:
        raise UserError(
            f"{file} was read as {encoding}, which garbles {pluralize(senseless, 'row')}.\n"
            "Save it as CSV UTF-8, or state its encoding, such as `encoding: cp932`."
        )
