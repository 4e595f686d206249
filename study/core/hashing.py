"""Content hashes, which give members, data and searches their identity."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """Return a hash of JSON values that is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seed_from(*parts: object) -> int:
    """Return a seed that depends on the parts alone, and fits every library's range."""
    return int(digest(*parts), 16) % 2**31


def top_files(folder: Path) -> list[Path]:
    """Return the visible files at the top of a folder, which are all that an encoder loads."""
    return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
