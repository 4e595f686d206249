"""Opening a text file in its stated or detected encoding."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import chardet

from study.core.errors import UserError
from study.data.limits import MEGABYTE
from study.data.notes import WarningNote

SAMPLE = 16 * MEGABYTE
UTF_8 = (None, "ascii", "utf-8")  # ASCII may go on as UTF-8 after the sample


@contextmanager
def open_text(path: Path, stated: str | None, notes: list[str]) -> Iterator[TextIO]:
    """Open the file, with every kind of line end read as a newline."""
    found = stated or _encoding(path)
    encoding = "utf-8" if found in UTF_8 else str(found)
    if not stated and not encoding.startswith("utf"):
        notes.append(
            WarningNote(f"{path.name} was read as {encoding}. If letters look wrong, state its `encoding`.")
        )
    try:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            yield file
    except UnicodeError:
        raise UserError(
            f"{path.name} is not {encoding} text{_locate_bad_byte(path, encoding)}.\n"
            "Save it as CSV UTF-8, or state its encoding, such as `encoding: cp1252`."
        ) from None


def _locate_bad_byte(path: Path, encoding: str) -> str:
    with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as file:
        for number, line in enumerate(file, 1):
            if (at := line.find("\N{REPLACEMENT CHARACTER}")) >= 0:
                return f" near {line[max(at - 30, 0) : at + 10]!r}, in line {number}"
    return ""


def _encoding(path: Path) -> str | None:
    with path.open("rb") as file:
        return chardet.detect(
            file.read(SAMPLE),
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=SAMPLE,
            compat_names=False,
        )["encoding"]
