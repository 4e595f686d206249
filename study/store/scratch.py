"""A command's temporary folder on a machine. If the command is killed, the next one deletes it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from study.core.hashing import digest


def scratch_folder(command: str) -> Path:
    return Path(tempfile.gettempdir(), f"study-trunks-{digest(command)}")


@contextmanager
def using_scratch(command: str) -> Iterator[None]:
    with scratch_part(command) as folder, temporary_files_in(folder):
        yield


def scratch_part(command: str) -> tempfile.TemporaryDirectory[str]:
    (folder := scratch_folder(command)).mkdir(0o700, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=folder)


@contextmanager
def temporary_files_in(folder: str) -> Iterator[None]:
    """Send this process's temporary files, and those of its libraries, to the folder within the block."""
    usual, tempfile.tempdir = tempfile.tempdir, folder
    try:
        yield
    finally:
        tempfile.tempdir = usual
