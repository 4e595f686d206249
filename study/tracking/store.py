"""One study's view of an MLflow tracking store."""

import json
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from study.errors import UserError
from study.hashing import digest

FORMAT = 1  # of the runs' tags and artifacts
HOST, PORTS = "127.0.0.1", {"MLFLOW": 5000, "OPTUNA": 8080}
SQLITE = "sqlite:///"


def port(dashboard: str) -> int:
    return int(os.environ.get(f"STUDY_{dashboard}_PORT", PORTS[dashboard]))


class Store:
    def __init__(self, study: str, uri: str | None = None, experiment_id: str | None = None) -> None:
        self.study, self.adopted_experiment = study, experiment_id
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
        self.home = Path.cwd() / "mlruns"
        if self.uri.startswith(SQLITE):
            database = Path(self.uri.removeprefix(SQLITE)).resolve()
            self.uri, self.home = f"{SQLITE}{database}", database.parent / "mlruns"
        self.home.mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(self.home / ".lock")  # processes that race to create a schema crash
        with self.lock:
            self.client = MlflowClient(self.uri, self.uri)
        mlflow.set_tracking_uri(self.uri)  # `mlflow.projects.run` takes no client
        self._folders: dict[tuple[str, ...], str] = {}
        self._folder_lock = threading.RLock()

    @property
    def optuna_url(self) -> str:
        return os.environ.get("STUDY_OPTUNA_STORAGE") or f"{SQLITE}{self.home / 'optuna.db'}"

    @property
    def is_remote(self) -> bool:
        return urlsplit(self.uri).scheme in ("http", "https")

    @property
    def ui_root(self) -> str:
        """The tracking server's address without credentials, or that of the UI which `study ui` starts."""
        server = urlsplit(self.uri)
        if self.is_remote:
            return f"{server.scheme}://{server.netloc.rpartition('@')[2]}{server.path.rstrip('/')}"
        return f"http://{HOST}:{port('MLFLOW')}"

    @cached_property
    def experiment_id(self) -> str:
        if self.adopted_experiment:
            return self.adopted_experiment
        with self.lock:
            experiment = self.client.get_experiment_by_name(self.study)
            if experiment is None:
                # Beside the database, not in whichever folder the command was typed.
                folder = self.home / re.sub(r"\W+", "-", self.study)
                location = str(folder) if self.uri.startswith(SQLITE) else None
                kind = {"mlflow.experimentKind": "custom_model_development"}  # else the UI opens on GenAI
                return self.client.create_experiment(self.study, location, kind)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f'The MLflow experiment "{self.study}" was deleted. Give the study another `name`, or restore '
                f"it with `mlflow experiments restore -x {experiment.experiment_id}`."
            )
        return str(experiment.experiment_id)

    def find(self, *, status: str | None = "FINISHED", **hashes: str) -> list[Run]:
        """Runs of any experiment whose `study.` tags have these values, oldest first.

        Filters have no escape for quotes, so the values must never be users' text.
        """
        terms = [f"tags.`study.{tag}` = '{value}'" for tag, value in hashes.items()]
        query = " and ".join(terms + [f"attributes.status = '{status}'"] * bool(status))
        experiments = [experiment.experiment_id for experiment in _pages(self.client.search_experiments)]
        return list(
            _pages(self.client.search_runs, experiments, query, order_by=["attributes.start_time ASC"])
        )

    def start(self, name: str, parent: str | None = None, tags: Mapping[str, str] | None = None) -> str:
        tags = {"study.format": str(FORMAT), **(tags or {})} | (
            {"mlflow.parentRunId": parent} if parent else {}
        )
        return str(self.client.create_run(self.experiment_id, run_name=name, tags=tags).info.run_id)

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
            self.client.set_terminated(run_id, status)

    def folder(self, *path: str) -> str:
        """The run that groups a task's, stage's or trial's runs. Later commands add to the same one."""
        with self._folder_lock:
            if path not in self._folders:
                parent = self.folder(*path[:-1]) if path[1:] else None
                key = digest(self.study, self.experiment_id, path)
                with self.lock:
                    if not self.find(folder=key):
                        self.client.set_terminated(
                            self.start(" / ".join(path), parent, {"study.folder": key})
                        )
                self._folders[path] = self.find(folder=key)[0].info.run_id
            return self._folders[path]

    def set_tags(self, run_id: str, tags: Mapping[str, object]) -> None:
        self.client.log_batch(run_id, tags=[RunTag(key, str(value)) for key, value in tags.items()])

    def log_params(self, run_id: str, params: Mapping[str, object]) -> None:
        self.client.log_batch(run_id, params=[Param(key, _shown(value)) for key, value in params.items()])

    def log_metrics(self, run_id: str, points: list[tuple[str, float, int]]) -> None:
        """Log (name, value, step) points in one call, which is forty times cheaper than one each."""
        now = round(time.time() * 1000)
        keyed = [Metric(re.sub(r"[^\w/.: -]", "_", name), value, now, step) for name, value, step in points]
        self.client.log_batch(run_id, metrics=keyed)

    @contextmanager
    def writing(self, run_id: str, path: str | None = None) -> Iterator[Path]:
        """A folder whose files become the run's artifacts, under `path`."""
        with TemporaryDirectory() as folder:
            yield Path(folder)
            self.client.log_artifacts(run_id, folder, path)

    @contextmanager
    def reading(self, run: Run, path: str) -> Iterator[Path]:
        """An artifact, file or folder, on the local disk."""
        if int(run.data.tags.get("study.format", FORMAT)) > FORMAT:
            raise UserError(
                f'The run "{run.info.run_name}" was written by a later release. Upgrade to read it.'
            )
        if folder := _local(run):
            yield folder / path
        else:
            with TemporaryDirectory() as scratch:
                yield Path(get_artifact_repository(run.info.artifact_uri).download_artifacts(path, scratch))

    def read_json(self, run: Run, path: str) -> Any:
        with self.reading(run, path) as file:
            return json.loads(file.read_bytes())

    def artifact_location(self, run_id: str, path: str) -> str:
        """Where a person finds an artifact: on the disk, or else on its run's page."""
        run = self.client.get_run(run_id)
        folder = _local(run)
        return str(folder / path) if folder else self.link(run)

    def link(self, run: Run) -> str:
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        return f"{self.ui_root}/#/{page}?workflowType=machine_learning"


def _local(run: Run) -> Path | None:
    uri = run.info.artifact_uri
    return Path(local_file_uri_to_path(uri)) if urlsplit(uri).scheme in ("", "file") else None


def _pages(search: Any, *args: Any, **options: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(*args, page_token=token, **options)
        yield from page
        if not (token := page.token):
            return


def _shown(value: object) -> str:
    return ",".join(map(str, value)) or "none" if isinstance(value, list | tuple) else str(value)
