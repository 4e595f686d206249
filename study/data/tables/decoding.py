"""Bytes to lines of text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from study.core.errors import UserError
from study.data.limits import MEGABYTE

SAMPLE = 16 * MEGABYTE
LEAST_CONFIDENCE = 0.02  # UTF-8 with one damaged byte scores below it: ask, rather than garble every letter
SAVED_BY_SPREADSHEETS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs", *(f"cp{page}" for page in range(1250, 1258))),
)


@contextmanager
def open_text(path: Path, stated: str | None, notes: list[str]) -> Iterator[TextIO]:
    """The file, with every kind of line end read as a newline."""
    encoding = stated or _encoding(path)
    if not stated and not encoding.startswith("utf"):
        notes.append(f"{path.name} was read as {encoding}. If letters look wrong, state its `encoding`.")
    try:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            yield file
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            context = error.object[max(error.start - 30, 0) : error.end + 10]
            near = f" near {context.decode(encoding, 'replace')!r}"
        raise UserError(
            f"{path.name} is not {encoding} text{near}.\n"
            "Save it as CSV UTF-8, or state its encoding, such as `encoding: cp1252`."
        ) from None


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(SAMPLE)
    guess = chardet.detect(
        sample, max_bytes=SAMPLE, include_encodings=SAVED_BY_SPREADSHEETS, compat_names=False
    )
    name = guess["encoding"]
    return name if name and name != "ascii" and guess["confidence"] > LEAST_CONFIDENCE else "utf-8"
