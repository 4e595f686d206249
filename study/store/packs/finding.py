"""The packed members and searches that some paths hold."""

from pathlib import Path

from study.core.errors import UserError
from study.store.packs import searches
from study.store.packs.file import SUFFIX, Packed
from study.store.packs.searches import PackedSearch


def read_all(paths: list[Path]) -> list[Packed | PackedSearch]:
    """Read the files named, and those at any depth in the folders named."""
    # Hidden files are passed over, such as the ._ twin that macOS gives each file on a USB stick.
    patterns = f"{searches.PREFIX}*{searches.SUFFIX}", f"[!.]*{SUFFIX}"
    files: list[Path] = []
    for path in (path.expanduser() for path in paths):
        if not path.exists():
            raise UserError(f"There is no file or folder at {path.resolve()}.")
        found = [file for each in patterns for file in sorted(path.rglob(each))] if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds no {SUFFIX} file. Name a folder that `study pack` wrote.")
        files += found
    return [(PackedSearch if file.suffix == searches.SUFFIX else Packed).read(file) for file in files]
