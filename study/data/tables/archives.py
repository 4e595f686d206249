"""gzip and zip files, which are unpacked into a temporary folder and read from there."""

import gzip
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from study.core.errors import UserError
from study.data.limits import LARGEST_TABLE, MEGABYTE

GZIP, ZIP = b"\x1f\x8b", b"PK"
OFFICE_PARTS = ("[Content_Types].xml", "xl/", "mimetype")  # a workbook is a zip file too
UTF_8_NAME = 0x800  # the flag of an entry that declares its name to be UTF-8
DAMAGE = (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


def is_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(2)
    if start != ZIP:
        return start == GZIP
    try:
        with ZipFile(path) as archive:
            return not any(name.startswith(OFFICE_PARTS) for name in archive.namelist())
    except BadZipFile:
        return path.suffix.lower() == ".zip"


@contextmanager
def unpack_archive(path: Path) -> Iterator[Path]:
    """Unpack a gzip to a file or a zip to a folder, named like the archive for the sake of messages."""
    with TemporaryDirectory() as scratch:
        with path.open("rb") as file:
            unpack = _gunzip if file.read(2) == GZIP else _unzip
        try:
            content = unpack(path, Path(scratch))
        except DAMAGE as error:
            raise UserError(f"{path.name} is not a whole archive ({error!s:.100}). Pack it again.") from None
        if inner := next(filter(is_archive, Path(scratch).rglob("*")), None):
            raise UserError(f"{path.name} holds another archive, {inner.name}. Unpack it first.")
        yield content


def _gunzip(path: Path, folder: Path) -> Path:
    """Unpack a gzip. Its header doesn't give the size, so the bytes are counted as they come."""
    target = folder / (path.stem if path.suffix.lower() in (".gz", ".gzip") else path.name)
    with gzip.open(path) as source, target.open("wb") as file:
        while block := source.read(MEGABYTE):
            file.write(block)
            _check_size(file.tell(), path)
    return target


def _unzip(path: Path, folder: Path) -> Path:
    """Unpack a zip. `zipfile` keeps every part inside the folder, and to the size that it declares."""
    with ZipFile(path) as archive:
        _check_size(sum(part.file_size for part in archive.infolist()), path)
        if any(part.flag_bits & 1 for part in archive.infolist()):
            raise UserError(f"{path.name} has a password. Unpack it first.")
        for part in archive.infolist():
            part.filename = _entry_name(part)
        names = Counter(PurePosixPath(part.filename) for part in archive.infolist() if not part.is_dir())
        if twice := [name for name, count in names.items() if count > 1]:
            raise UserError(f"{path.name} holds {twice[0]} more than once. Pack it again with the right one.")
        (target := folder / path.name).mkdir()
        archive.extractall(target, archive.infolist())
    return target


def _entry_name(part: ZipInfo) -> str:
    """Return the name under which an entry is unpacked. A Mac writes decomposed UTF-8 and doesn't say so."""
    name = part.filename
    if not part.flag_bits & UTF_8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    steps = unicodedata.normalize("NFC", name).split("/")
    return "/".join(step for step in steps if step != "..").lstrip("/") or "./"


def _check_size(size: int, path: Path) -> None:
    if size > LARGEST_TABLE:
        raise UserError(
            f"{path.name} unpacks to more than the limit of {LARGEST_TABLE // MEGABYTE} MB. "
            "Unpack it yourself, or pack a sample of its rows."
        )
