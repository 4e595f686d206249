"""The store's contract: it records a job as a run, and finds a finished one again by its tags."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from study.core.hashing import digest
from study.data.task import TaskData
from study.store.format import Tag

if TYPE_CHECKING:
    from optuna.storages import BaseStorage

Point = tuple[str, float, int]  # a metric's name, value and step


class RunInfo(Protocol):
    @property
    def run_id(self) -> str: ...

    @property
    def run_name(self) -> str: ...

    @property
    def status(self) -> str:
        """The run's state: RUNNING, FINISHED, FAILED or KILLED."""

    @property
    def lifecycle_stage(self) -> str:
        """The run's stage: `active`, or `deleted` by a user."""


class RunData(Protocol):
    @property
    def tags(self) -> dict[str, str]: ...

    @property
    def params(self) -> dict[str, str]: ...

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's value at its highest step."""


class Run(Protocol):
    """A run as it stood when it was fetched. It has the shape of MLflow's, so those need no wrapper."""

    @property
    def info(self) -> RunInfo: ...

    @property
    def data(self) -> RunData: ...


R = TypeVar("R")  # a store's own type of run


class Files(ABC, Generic[R]):
    """The runs' artifacts."""

    @abstractmethod
    def writing(
        self, run_id: str, path: str | None = None, checked: bool = True
    ) -> AbstractContextManager[Path]:
        """Yield a folder whose files become the run's, under `path`. Only `checked` ones must stay intact."""

    @abstractmethod
    def reading(self, run: R, path: str) -> AbstractContextManager[Path]:
        """Yield a local path to an artifact, file or folder. One that is lost raises `StudyError`."""

    @abstractmethod
    def holds(self, run: R, path: str) -> bool:
        """Return whether files were written at or under the path, and kept."""

    @abstractmethod
    def size(self, run: R, path: str) -> int:
        """Return the bytes in a file or folder at the top of the run's artifacts, checked or not."""

    @abstractmethod
    def is_intact(self, run: R, path: str = "") -> bool:
        """Return whether the files under the path still seem to be as they were written."""

    @abstractmethod
    def needs_writing(self, run_id: str, path: str) -> bool:
        """Return whether files that are named by their content are absent or damaged."""

    def write_text(self, run_id: str, name: str, text: str, checked: bool = True) -> None:
        with self.writing(run_id, checked=checked) as folder:
            (folder / name).write_text(text, "utf-8")

    def read_json(self, run: R, path: str) -> Any:
        with self.reading(run, path) as file:
            return json.loads(file.read_bytes())


class Store(ABC):
    """One study's view of a store. Threads and processes share one: a pickled store opens the same runs."""

    faults: ClassVar[tuple[type[Exception], ...]] = ()  # of the store itself, which may pass
    needs: ClassVar[tuple[str, ...]] = ()  # the distributions that a worker imports to open it
    files: Files[Any]
    home: Path  # on the local disk, where the artifacts go unless the store `is_remote`

    def __init__(self, study: str) -> None:
        self.study = study
        self._folders: dict[tuple[str, ...], str] = {}
        self._folder_lock = threading.RLock()

    @abstractmethod
    def find(
        self, tags: Mapping[str, str] = {}, /, *, status: str | None = "FINISHED", deleted: bool = False
    ) -> list[Run]:
        """Return the runs of any study with these tags, oldest first. Values must never be users' text."""

    @abstractmethod
    def get(self, run_id: str) -> Run: ...

    @abstractmethod
    def start(self, name: str, parent: str | None = None, tags: Mapping[str, str] | None = None) -> str:
        """Create a run that is RUNNING, and return its id."""

    @abstractmethod
    def settle(self, run_id: str, status: str) -> None: ...

    @abstractmethod
    def set_tags(self, run_id: str, tags: Mapping[str, object]) -> None: ...

    @abstractmethod
    def log_params(self, run_id: str, params: Mapping[str, object]) -> None: ...

    @abstractmethod
    def log_metrics(self, run_id: str, points: list[Point]) -> None: ...

    @property
    @abstractmethod
    def lock(self) -> AbstractContextManager[object]:
        """A lock between this machine's processes and threads."""

    @abstractmethod
    def trial_storage(self) -> "BaseStorage":
        """Return the storage in which Optuna keeps the searches."""

    @property
    def scope(self) -> str:
        """The part of the store that new runs go to."""
        return ""

    @property
    def is_remote(self) -> bool:
        return False

    def link(self, run: Run) -> str:
        """Return the URL of the run's page, or "" if the store has no pages."""
        return ""

    def file_link(self, run: Run, path: str) -> str:
        """Return the URL of the page of one of the run's files, or ""."""
        return ""

    def search_link(self, number: int) -> str:
        """Return the URL of the page of the Optuna study with this number, or ""."""
        return ""

    def log_inputs(self, run_id: str, task: str, data: TaskData, location: str) -> None:  # noqa: B027
        """Show on the run's page which rows it read."""

    @contextmanager
    def running(self, run_id: str) -> Iterator[str]:
        """Settle the run's state on every way out. FINISHED comes last."""
        status = "KILLED"
        try:
            yield run_id
            status = "FINISHED"
        except Exception:
            status = "FAILED"
            raise
        finally:
            self.settle(run_id, status)

    def kill_if_running(self, run_id: str) -> None:
        if self.get(run_id).info.status == "RUNNING":
            self.settle(run_id, "KILLED")

    def is_usable(self, run: Run) -> bool:
        is_kept = run.info.status == "FINISHED" and run.info.lifecycle_stage == "active"
        return is_kept and self.files.is_intact(run)

    def folder(self, *path: str) -> str:
        """Return the id of the run that groups a task's, stage's or trial's runs. Later commands reuse it."""
        with self._folder_lock:
            if path not in self._folders:
                parent = self.folder(*path[:-1]) if path[1:] else None
                tags = {Tag.FOLDER: digest(self.study, self.scope, path)}
                with self.lock:
                    if not (found := self.find(tags, status=None)):
                        self.start(" / ".join(path), parent, tags)
                        found = self.find(tags, status=None)
                    if found[0].info.status != "FINISHED":
                        self.settle(found[0].info.run_id, "FINISHED")
                self._folders[path] = found[0].info.run_id
            return self._folders[path]


def format_param(value: object) -> str:
    """Format a parameter as a run holds it."""
    return ",".join(map(str, value)) or "none" if isinstance(value, list | tuple) else str(value)
