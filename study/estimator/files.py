"""A folder's files, held in one temporary file that has no name.

Nothing can delete it, a forked process shares it, and it goes with the last process that has it.
"""

import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Self


class Files:
    def __init__(self, contents: Iterable[tuple[str, bytes]]) -> None:
        with TemporaryFile() as file:
            self._spans = {name: (file.tell(), file.write(content)) for name, content in contents}
            file.flush()
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @classmethod
    def of(cls, folder: Path) -> Self:
        files = filter(Path.is_file, folder.rglob("*"))
        return cls((file.relative_to(folder).as_posix(), file.read_bytes()) for file in files)

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        return ((name, self._bytes[start : start + size]) for name, (start, size) in self._spans.items())

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            for name, content in self:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            yield Path(folder)


class LocalFiles(Files):
    """Files that stay behind when their owner is pickled or copied, which then holds None."""

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return type(None), ()
