"""The options and value types that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile

AddCommand = Callable[[str, str], argparse.ArgumentParser]  # from its name and summary


def add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help="print only JSON")


def add_target(command: argparse.ArgumentParser) -> None:
    command.add_argument("-o", "--out", dest="target", metavar="OUT", type=Path, required=True)


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, but got {text}.")
    return int(text)


def place(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def folder(text: str) -> Path:
    """Parse an output folder, and check now, not after hours of training, that it can be written to."""
    path = Path(text).expanduser()
    existing = next(folder for folder in (path, *path.resolve().parents) if folder.exists())
    if not existing.is_dir():
        raise argparse.ArgumentTypeError(f"{existing} is a file. Name a folder.")
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        problem = f"{existing} can't be written to: {error.strerror}. Name another folder."
        raise argparse.ArgumentTypeError(problem) from None
    return path
