"""The catalogue's files, checked by SHA-256. Their terms forbid bundling them."""

import csv
import os
from pathlib import Path

import pooch

from study.core.errors import UserError
from study.core.hashing import file_digest

REGISTRY = Path(__file__).with_name("files.tsv")


def fetch(name: str) -> Path:
    """Return the file from STUDY_DATA_DIR if that is set, else from the user's cache, downloading it once."""
    with REGISTRY.open(encoding="utf-8", newline="") as file:
        entry = next(row for row in csv.DictReader(file, delimiter="\t") if row["path"] == name)
    if folder := os.environ.get("STUDY_DATA_DIR"):
        return _verified(Path(folder).expanduser() / name, entry["url"], entry["sha256"])
    return download(entry["url"], entry["sha256"], pooch.os_cache("ensemble-study"), name)


def download(url: str, sha256: str, cache: Path, name: str) -> Path:
    pooch.get_logger().setLevel("WARNING")
    fix = f"Try again, or save the original as {name} in a folder and set STUDY_DATA_DIR to that folder."
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", Path(name).name, (cache / name).parent))
    except OSError as error:  # the base of every error of `requests`, too
        raise UserError(f"{url} could not be downloaded to {cache}: {error!s:.200}\n{fix}") from None
    except ValueError:
        raise UserError(f"{url} is not the published file: its SHA-256 is not {sha256}.\n{fix}") from None


def _verified(path: Path, url: str, sha256: str) -> Path:
    fix = f"Save {url} there unchanged, or unset STUDY_DATA_DIR to have it downloaded."
    try:
        found = file_digest(path)
    except OSError as error:
        raise UserError(f"{path} can't be read: {error.strerror}.\n{fix}") from None
    if found != sha256:
        raise UserError(f"{path} is not the published file: its SHA-256 is {found}, not {sha256}.\n{fix}")
    return path
