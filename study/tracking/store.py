"""One study's view of an MLflow tracking store."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import category
from urllib.parse import urlsplit

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.tracking._tracking_service.utils import _use_tracking_uri
from sqlalchemy import URL, make_url

from study.core.credentials import without_credentials
from study.core.errors import UserError
from study.core.hashing import digest
from study.data.task import TaskData
from study.store.contract import Point, Store, format_param
from study.store.format import FORMAT, Artifact, Tag
from study.tracking.artifacts import Artifacts, local_folder
from study.tracking.relocation import relocate
from study.tracking.schema import create_if_missing

if TYPE_CHECKING:
    from optuna.storages import RDBStorage

HOST, PORTS = "127.0.0.1", {"MLFLOW": 5000, "OPTUNA": 8080}
SQLITE = "sqlite:///"


def port(dashboard: str) -> int:
    return int(os.environ.get(f"STUDY_{dashboard}_PORT", PORTS[dashboard]))


class MlflowStore(Store):
    faults, needs = (MlflowException,), ("mlflow",)
    files: Artifacts

    def __init__(self, study: str = "", uri: str | None = None, experiment_id: str | None = None) -> None:
        super().__init__(study)
        self.adopted_experiment = experiment_id
        self.uri = without_credentials(uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db")
        self.database = _sqlite_file(self.uri) if self.uri.startswith(SQLITE) else None
        self.home = (self.database.parent if self.database else Path.cwd()) / "mlruns"
        if self.database:
            self.uri = _sqlite_url(self.database)
            with self.lock:
                create_if_missing(self.database)
                self.client = MlflowClient(self.uri, self.uri)
                relocate(self.database, self.home)
        else:
            self.client = MlflowClient(self.uri, self.uri)
        self.files = Artifacts(self.client)

    def __reduce__(self) -> tuple[Any, ...]:
        return MlflowStore, (self.study, self.uri, self.experiment_id)

    @classmethod
    def existing(cls, uri: str | None = None) -> "MlflowStore":
        """Open the store without creating one, so that a command in the wrong folder leaves nothing."""
        if not uri and not _is_there():
            raise UserError(
                "There is no mlflow.db here. Go to the study's folder, or set MLFLOW_TRACKING_URI."
            )
        return cls(uri=uri)

    @classmethod
    def if_any(cls, study: str) -> "MlflowStore | None":
        return cls(study) if _is_there() else None

    def make_global(self) -> None:
        """Make this MLflow's global store, where it runs projects and finds models whatever a call names."""
        was_named = "MLFLOW_TRACKING_URI" in os.environ
        mlflow.set_tracking_uri(self.uri)
        if not was_named:  # MLflow may have set it, and the next study would take it for the user's
            os.environ.pop("MLFLOW_TRACKING_URI", None)

    @contextmanager
    def as_global(self) -> Iterator[None]:
        """Make this MLflow's global store for a while. Its public calls can't restore one that was unset."""
        named = os.environ.get("MLFLOW_TRACKING_URI")
        try:
            with _use_tracking_uri(self.uri):
                yield
        finally:
            if named:  # MLflow has just unset it
                os.environ["MLFLOW_TRACKING_URI"] = named
            else:
                os.environ.pop("MLFLOW_TRACKING_URI", None)

    @cached_property
    def lock(self) -> AbstractContextManager[object]:
        """A lock between this machine's processes, which crash if they race to create a schema."""
        self.home.mkdir(parents=True, exist_ok=True)
        return FileLock(self.home / ".lock")

    @property
    def optuna_url(self) -> str:
        return os.environ.get("STUDY_OPTUNA_STORAGE") or _sqlite_url(self.home / "optuna.db")

    @property
    def is_remote(self) -> bool:
        return urlsplit(self.uri).scheme in ("http", "https")

    @property
    def ui_root(self) -> str:
        """The tracking server's address, or that of the UI which `study ui` starts."""
        return self.uri.rstrip("/") if self.is_remote else f"http://{HOST}:{port('MLFLOW')}"

    @cached_property
    def experiment_id(self) -> str:
        if self.adopted_experiment:
            return self.adopted_experiment
        with self.lock:
            experiment = self.client.get_experiment_by_name(self.study)
            if experiment is None:
                # Beside the database, not in whichever folder the command was typed.
                location = (self.home / re.sub(r"\W+", "-", self.study)).as_uri() if self.database else None
                kind = {"mlflow.experimentKind": "custom_model_development"}  # else the UI opens on GenAI
                return self.client.create_experiment(self.study, location, kind)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f'The MLflow experiment "{self.study}" was deleted. Give the study another `name`, or '
                f"restore it with `mlflow experiments restore -x {experiment.experiment_id}`."
            )
        return str(experiment.experiment_id)

    @property
    def scope(self) -> str:
        return self.experiment_id

    def get(self, run_id: str) -> Any:
        return self.client.get_run(run_id)

    def find(
        self, tags: Mapping[str, str] = {}, /, *, status: str | None = "FINISHED", deleted: bool = False
    ) -> list[Any]:
        terms = [f"tags.`{tag}` = '{value}'" for tag, value in tags.items()]  # filters can't escape a quote
        query = " and ".join([*terms, f"attributes.status = '{status}'"] if status else terms)
        view = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        experiments = [each.experiment_id for each in pages(self.client.search_experiments, view)]
        order = ["attributes.start_time ASC"]
        return list(pages(self.client.search_runs, experiments, query, view, order_by=order))

    def start(self, name: str, parent: str | None = None, tags: Mapping[str, str] | None = None) -> str:
        tags = {Tag.FORMAT: str(FORMAT), **(tags or {})}
        if parent:
            tags[Tag.PARENT] = parent
        return str(self.client.create_run(self.experiment_id, run_name=name, tags=tags).info.run_id)

    def settle(self, run_id: str, status: str) -> None:
        """Set a run's final status, unless it was deleted meanwhile, when MLflow refuses any change."""
        if self.client.get_run(run_id).info.lifecycle_stage == "active":
            self.client.set_terminated(run_id, status)

    def time_folders(self) -> None:
        """Make each grouping run that was used here end with the last of the runs in it, innermost first."""
        latest: dict[str, Any] = {"max_results": 1, "order_by": ["attributes.end_time DESC"]}
        for _, run_id in sorted(self._folders.items(), key=lambda pair: -len(pair[0])):
            own = self.get(run_id).info
            for last in self.client.search_runs(
                [own.experiment_id], f"tags.`{Tag.PARENT}` = '{run_id}'", **latest
            ):
                if own.lifecycle_stage == "active" and (last.info.end_time or 0) > (own.end_time or 0):
                    self.client.set_terminated(run_id, "FINISHED", last.info.end_time)

    def set_tags(self, run_id: str, tags: Mapping[str, object]) -> None:
        self.client.log_batch(run_id, tags=[RunTag(_key(key), str(value)) for key, value in tags.items()])

    def log_params(self, run_id: str, params: Mapping[str, object]) -> None:
        self.client.log_batch(
            run_id, params=[Param(key, format_param(value)) for key, value in params.items()]
        )

    def log_metrics(self, run_id: str, points: list[Point]) -> None:
        """Log (name, value, step) points in one call, which is forty times cheaper than one each."""
        now = round(time.time() * 1000)
        keyed = [Metric(_key(name), value, now, step) for name, value, step in points]
        self.client.log_batch(run_id, metrics=keyed)

    def curve(self, run_id: str, metric: str) -> dict[int, float]:
        """Return a metric's value at each step."""
        return {point.step: point.value for point in self.client.get_metric_history(run_id, metric)}

    def log_inputs(self, run_id: str, task: str, data: TaskData, location: str) -> None:
        inputs = []
        for split, rows in data.splits.items():
            content = digest(data.texts(split), split == "test" or list(rows["label"]))[:8]
            source = json.dumps({"uri": f"runs:/{location}/{Artifact.SPLIT.format(split=split)}"})
            size = json.dumps({"num_rows": len(rows)})
            dataset = Dataset(f"{task} {split}", content, "local", source, None, size)
            inputs.append(DatasetInput(dataset, [InputTag("mlflow.data.context", split)]))
        self.client.log_inputs(run_id, inputs)

    def trial_storage(self) -> "RDBStorage":
        from optuna.storages import RDBStorage

        with self.lock:  # as with MLflow, only one process may create the schema
            return RDBStorage(self.optuna_url, {"pool_pre_ping": True})

    def search_link(self, number: int) -> str:
        return f"http://{HOST}:{port('OPTUNA')}/dashboard/studies/{number}"

    def artifact_location(self, run_id: str, path: str) -> str:
        """Return where a person finds an artifact: on the disk, or else on its run's page."""
        run = self.client.get_run(run_id)
        folder = local_folder(run)
        return str(folder / path) if folder else self.link(run)

    def file_link(self, run: Any, path: str) -> str:
        """Return a relative link to an artifact's page in the UI, which holds on any host and port."""
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/{path}"
        return f"#/{page}?workflowType=machine_learning"

    def link(self, run: Any) -> str:
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        return f"{self.ui_root}/#/{page}?workflowType=machine_learning"


def _is_there() -> bool:
    return "MLFLOW_TRACKING_URI" in os.environ or Path("mlflow.db").is_file()


def _sqlite_file(url: str) -> Path:
    """Return the URL's file. A folder may be named My%20Data, so unescape only if there is none."""
    typed = Path(url.removeprefix(SQLITE))
    return (typed if typed.parent.is_dir() else Path(make_url(url).database or "")).resolve()


def _sqlite_url(file: Path) -> str:
    typed = f"{SQLITE}{file}"
    return typed if make_url(typed).database == str(file) else str(URL.create("sqlite", database=str(file)))


def _key(name: str) -> str:
    """Escape a tag's or metric's name. MLflow refuses combining marks, and so most Devanagari words."""
    return re.sub(
        r"[^\w/.: -]", lambda match: f"_{ord(match[0]):x}" if category(match[0])[0] == "M" else "_", name
    )


def pages(search: Any, *args: Any, **options: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(*args, page_token=token, **options)
        yield from page
        if not (token := page.token):
            return
