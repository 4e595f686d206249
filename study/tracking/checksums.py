"""Sizes and hashes of a run's artifacts, kept in its tags, so that a damaged file is never trusted."""

import json
from pathlib import Path, PurePosixPath

from mlflow.entities import Run

from study.core.hashing import file_digest
from study.store.format import Tag

Checksums = dict[str, tuple[int, str]]  # size and hash, by path in the run's artifacts


def checksum_tag(folder: Path, path: str | None) -> dict[str, str]:
    """Return the tag with the checksums of files that were logged together under `path`."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    sums = {str(PurePosixPath(path or "", file.relative_to(folder))): _measure(file) for file in files}
    return {Tag.CHECKSUMS + (path or min(sums)): json.dumps(sums)}


def recorded(run: Run, path: str = "") -> Checksums:
    """Return the recorded checksums of the files at or under a path."""
    return {
        file: (size, content)
        for tag, value in run.data.tags.items()
        if tag.startswith(Tag.CHECKSUMS)
        for file, (size, content) in json.loads(value).items()
        if PurePosixPath(file).is_relative_to(path)
    }


def matches(run: Run, path: str, local: Path) -> bool:
    """Return whether the local copy of an artifact, file or folder, is what was logged."""
    copies = {
        local / PurePosixPath(file).relative_to(path): sums for file, sums in recorded(run, path).items()
    }
    return local.exists() and all(copy.is_file() and _measure(copy) == sums for copy, sums in copies.items())


def _measure(file: Path) -> tuple[int, str]:
    return file.stat().st_size, file_digest(file)[:16]
