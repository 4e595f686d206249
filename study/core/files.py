"""Measuring folders, and copying them for people and other accounts to read."""

import shutil
from pathlib import Path


def copy_contents(source: Path, target: Path) -> None:
    """Copy a folder's contents, following links. New files follow the umask; old ones keep their modes."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        (copy_contents if entry.is_dir() else shutil.copyfile)(entry, target / entry.name)


def bytes_in(place: Path) -> int:
    """Return the size of a file, or of what `copy_contents` would copy of a folder."""
    if place.is_dir():
        return sum(map(bytes_in, place.iterdir()))
    return place.stat().st_size if place.exists() else 0


def write_texts(files: dict[str, str], folder: Path) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        # A post may hold half a surrogate pair, which UTF-8 can't write.
        (folder / path).write_text(text, encoding="utf-8", errors="replace", newline="")
