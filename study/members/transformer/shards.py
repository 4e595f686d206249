"""Arrays that a machine's workers compute between them, once, in a folder that they share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from study.core.hashing import digest

Post = TypeVar("Post")


def shared_shards(
    splits: Sequence[list[Post]], size: int, folder: Path, compute: Callable[[list[Post]], Any]
) -> dict[Path, list[Post]]:
    """Compute any missing shards, and return each shard's posts by the file that holds its array.

    A shard is always the same run of one split's posts, so its rounding doesn't depend on who made it.
    """
    shards = [posts[start : start + size] for posts in splits for start in range(0, len(posts), size)]
    files = {folder / f"{digest(shard)}.npy": shard for shard in shards}
    for patience in (0, -1):  # first whatever no other process is making, and then wait for the rest
        for file, shard in files.items():
            with suppress(Timeout), FileLock(file.with_suffix(".lock"), patience):
                if not file.exists():
                    partial = file.with_suffix(".partial.npy")
                    np.save(partial, compute(shard))
                    partial.replace(file)
    return files
