"""What the reader of each format hands over: numbered rows of text."""

import json
import math
from datetime import datetime, time

Row = tuple[int, list[str]]  # the number that a spreadsheet shows beside the row, and its cells


def as_text(value: object) -> str:
    """Return a typed cell as it would stand in a CSV file."""
    match value:
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n")
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():  # one gap in a column of integers turns them all into floats
            return str(int(value))
        case datetime() if value.time() == time() and value.tzinfo is None:
            return value.date().isoformat()
        case bytes():
            return as_text(value.decode(errors="backslashreplace"))
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case _:
            return str(value)


def is_empty(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def filled_places(cells: list[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if cell.strip()]
