"""Keeping equal weights once. A model must be a whole folder for MLflow, so its files become hard links."""

import filecmp
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study.serving.saved import ENSEMBLE
from study.store.format import FORMAT, Artifact, Tag
from study.tracking import registry
from study.tracking.artifacts import local_folder
from study.tracking.store import MlflowStore

SMALLEST = 10_000  # bytes of a file that is worth sharing
TAIL_BYTES = 65_536  # bytes from the end of a file, which tell most weights of one size apart


class Copy(NamedTuple):
    original: Path
    names: list[Path]  # of one other file on the disk, which has the same bytes
    size: int


def weight_folders(store: MlflowStore) -> list[Path]:
    """List the local folders of weights that are finished, and so are never written to again."""
    if store.is_remote:
        return []
    finished = store.find({Tag.FORMAT: str(FORMAT)})
    runs = [local_folder(run) for run in finished if "weights" in run.data.tags.get(Tag.KEEPS, "")]
    ours = [each for each in registry.versions(store) if Tag.EXPORT_KEY in each.tags]
    models = [registry.folder_of(store, each) for each in ours]
    return [
        *(folder / Artifact.WEIGHTS for folder in runs if folder),
        *(folder / ENSEMBLE for folder in models if folder),
    ]


def copies(folders: Iterable[Path]) -> Iterator[Copy]:
    alike: dict[tuple[int, int, bytes], dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in (file for folder in folders for file in folder.rglob("*")):
        with suppress(OSError):  # another account's, or just deleted
            if file.is_file() and (stat := file.stat()).st_size >= SMALLEST:
                alike[stat.st_dev, stat.st_size, _ending(file, stat.st_size)][stat.st_ino].append(file)
    for (_, size, _), files in alike.items():
        originals: list[Path] = []
        for names in files.values():
            with suppress(OSError):
                if original := next((each for each in originals if filecmp.cmp(each, names[0], False)), None):
                    yield Copy(original, names, size)
                else:
                    originals.append(names[0])


def share(store: MlflowStore, found: Iterable[Copy]) -> int:
    """Make each copy a link to its original, and return the bytes freed. A reader sees no change."""
    link, freed = store.home / ".link", 0
    for original, names, size in found:
        with store.lock, suppress(OSError):  # a disk without hard links keeps its copies
            if (mode := original.stat().st_mode) != (wider := mode | names[0].stat().st_mode):
                original.chmod(wider)  # whoever could read the copy still can
            for name in names:
                link.unlink(missing_ok=True)
                link.hardlink_to(original)
                link.replace(name)
            freed += size
    return freed


def _ending(file: Path, size: int) -> bytes:
    with file.open("rb") as content:
        content.seek(-min(size, TAIL_BYTES), os.SEEK_END)
        return hashlib.sha256(content.read()).digest()
