"""A store in a plain folder, for one driver and its workers. Each run is a JSON file and a folder."""

import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from study.core.errors import StudyError
from study.core.files import bytes_in
from study.store.contract import Files, Point, Run, Store, format_param
from study.store.format import FORMAT, Tag

if TYPE_CHECKING:
    from optuna.storages import BaseStorage


class _Info(BaseModel):
    run_id: str
    run_name: str
    status: str = "RUNNING"
    lifecycle_stage: str = "active"


class _Data(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    tags: dict[str, str]
    params: dict[str, str] = {}
    metrics: dict[str, float] = {}
    steps: dict[str, int] = {}  # at which each metric had that value


class _Run(BaseModel):
    model_config = _Data.model_config

    info: _Info
    data: _Data


class FolderFiles(Files[Run]):
    """Artifacts in a folder. Nothing else writes to it, so a file that is there is intact."""

    def __init__(self, home: Path) -> None:
        self.home = home

    @contextmanager
    def writing(self, run_id: str, path: str | None = None, checked: bool = True) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.home) as folder:
            yield Path(folder)
            target = self.home / run_id / (path or "")
            shutil.copytree(folder, target, copy_function=shutil.move, dirs_exist_ok=True)

    @contextmanager
    def reading(self, run: Run, path: str) -> Iterator[Path]:
        if not self.holds(run, path):
            raise StudyError(f'{path} of the run "{run.info.run_name}" is missing.')
        yield self.home / run.info.run_id / path

    def holds(self, run: Run, path: str) -> bool:
        return not self.needs_writing(run.info.run_id, path)

    def size(self, run: Run, path: str) -> int:
        return bytes_in(self.home / run.info.run_id / path)

    def is_intact(self, run: Run, path: str = "") -> bool:
        return True

    def needs_writing(self, run_id: str, path: str) -> bool:
        return not (self.home / run_id / path).exists()


class FolderStore(Store):
    def __init__(self, study: str, home: Path) -> None:
        super().__init__(study)
        self.home, self.files = home, FolderFiles(home)

    def __reduce__(self) -> tuple[Any, ...]:
        return FolderStore, (self.study, self.home)

    @cached_property
    def lock(self) -> AbstractContextManager[object]:
        return FileLock(self.home / ".lock")

    def find(
        self, tags: Mapping[str, str] = {}, /, *, status: str | None = "FINISHED", deleted: bool = False
    ) -> list[Run]:
        runs = (self.get(file.stem) for file in sorted(self.home.glob("*.json")))
        return [
            run for run in runs if status in (None, run.info.status) and tags.items() <= run.data.tags.items()
        ]

    def get(self, run_id: str) -> _Run:
        return _Run.model_validate_json((self.home / f"{run_id}.json").read_bytes())

    def start(self, name: str, parent: str | None = None, tags: Mapping[str, str] | None = None) -> str:
        run_id = f"{time.time_ns():016x}{uuid.uuid4().hex[:16]}"  # so that ids sort by age
        tags = {Tag.FORMAT: str(FORMAT), **(tags or {}), **({Tag.PARENT: parent} if parent else {})}
        self._save(_Run(info=_Info(run_id=run_id, run_name=name), data=_Data(tags=tags)))
        return run_id

    def settle(self, run_id: str, status: str) -> None:
        with self._changing(run_id) as run:
            run.info.status = status

    def set_tags(self, run_id: str, tags: Mapping[str, object]) -> None:
        with self._changing(run_id) as run:
            run.data.tags |= {name: str(value) for name, value in tags.items()}

    def log_params(self, run_id: str, params: Mapping[str, object]) -> None:
        with self._changing(run_id) as run:
            run.data.params |= {name: format_param(value) for name, value in params.items()}

    def log_metrics(self, run_id: str, points: list[Point]) -> None:
        with self._changing(run_id) as run:
            for name, value, step in points:
                if step >= run.data.steps.get(name, step):
                    run.data.metrics[name], run.data.steps[name] = float(value), step

    def trial_storage(self) -> "BaseStorage":
        from optuna.storages import JournalStorage
        from optuna.storages.journal import JournalFileBackend

        return JournalStorage(JournalFileBackend(str(self.home / "optuna.log")))

    @contextmanager
    def _changing(self, run_id: str) -> Iterator[_Run]:
        with self.lock:
            run = self.get(run_id)
            yield run
            self._save(run)

    def _save(self, run: _Run) -> None:
        """Write the run atomically, so that a reader needs no lock."""
        draft = self.home / f"{run.info.run_id}.draft"
        draft.write_text(run.model_dump_json(), "utf-8")
        draft.replace(draft.with_suffix(".json"))
