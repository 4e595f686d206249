"""One study's view of an MLflow tracking store."""

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType

from study.core.credentials import without_credentials
from study.core.errors import UserError
from study.core.hashing import digest
from study.tracking.artifacts import FORMAT, Artifacts, local_folder
from study.tracking.relocation import relocate

HOST, PORTS = "127.0.0.1", {"MLFLOW": 5000, "OPTUNA": 8080}
SQLITE = "sqlite:///"


def port(dashboard: str) -> int:
    return int(os.environ.get(f"STUDY_{dashboard}_PORT", PORTS[dashboard]))


class Store:
    def __init__(self, study: str = "", uri: str | None = None, experiment_id: str | None = None) -> None:
        self.study, self.adopted_experiment = study, experiment_id
        self.uri = without_credentials(uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db")
        self.database = Path(self.uri.removeprefix(SQLITE)).resolve() if self.uri.startswith(SQLITE) else None
        self.home = (self.database.parent if self.database else Path.cwd()) / "mlruns"
        if self.database:
            self.uri = f"{SQLITE}{self.database}"
            with self.lock:
                self.client = MlflowClient(self.uri, self.uri)
                relocate(self.database, self.home)
        else:
            self.client = MlflowClient(self.uri, self.uri)
        self.files = Artifacts(self.client)
        self._folders: dict[tuple[str, ...], str] = {}
        self._folder_lock = threading.RLock()

    @classmethod
    def existing(cls) -> "Store":
        """For a command that only looks, and must not leave an empty store in the wrong folder."""
        if "MLFLOW_TRACKING_URI" not in os.environ and not Path("mlflow.db").is_file():
            raise UserError(
                "There is no mlflow.db here. Go to the study's folder, or set MLFLOW_TRACKING_URI."
            )
        return cls()

    def make_global(self) -> None:
        """MLflow runs projects and looks up models in its global store, whichever one a call names."""
        was_named = "MLFLOW_TRACKING_URI" in os.environ
        mlflow.set_tracking_uri(self.uri)
        if not was_named:  # MLflow may have set it, and the next study would take it for the user's
            os.environ.pop("MLFLOW_TRACKING_URI", None)

    @cached_property
    def lock(self) -> AbstractContextManager[object]:
        """Between this machine's processes. Those that race to create a schema crash."""
        self.home.mkdir(parents=True, exist_ok=True)
        return FileLock(self.home / ".lock")

    @property
    def optuna_url(self) -> str:
        return os.environ.get("STUDY_OPTUNA_STORAGE") or f"{SQLITE}{self.home / 'optuna.db'}"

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
                location = str(self.home / re.sub(r"\W+", "-", self.study)) if self.database else None
                kind = {"mlflow.experimentKind": "custom_model_development"}  # else the UI opens on GenAI
                return self.client.create_experiment(self.study, location, kind)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f'The MLflow experiment "{self.study}" was deleted. Give the study another `name`, or '
                f"restore it with `mlflow experiments restore -x {experiment.experiment_id}`."
            )
        return str(experiment.experiment_id)

    def find(self, *, status: str | None = "FINISHED", deleted: bool = False, **hashes: str) -> list[Run]:
        """Runs of any experiment whose `study.` tags have these values, oldest first.

        Filters have no escape for quotes, so the values must never be users' text.
        """
        terms = [f"tags.`study.{tag}` = '{value}'" for tag, value in hashes.items()]
        query = " and ".join(terms + [f"attributes.status = '{status}'"] * bool(status))
        view = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        experiments = [each.experiment_id for each in _pages(self.client.search_experiments, view)]
        order = ["attributes.start_time ASC"]
        return list(_pages(self.client.search_runs, experiments, query, view, order_by=order))

    def start(self, name: str, parent: str | None = None, tags: Mapping[str, str] | None = None) -> str:
        tags = {"study.format": str(FORMAT), **(tags or {})}
        if parent:
            tags["mlflow.parentRunId"] = parent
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
            self.settle(run_id, status)

    def settle(self, run_id: str, status: str) -> None:
        """MLflow refuses any change to a run that was deleted meanwhile."""
        if self.client.get_run(run_id).info.lifecycle_stage == "active":
            self.client.set_terminated(run_id, status)

    def folder(self, *path: str) -> str:
        """The run that groups a task's, stage's or trial's runs. Later commands add to the same one."""
        with self._folder_lock:
            if path not in self._folders:
                parent = self.folder(*path[:-1]) if path[1:] else None
                key = digest(self.study, self.experiment_id, path)
                with self.lock:
                    if not (found := self.find(status=None, folder=key)):
                        self.start(" / ".join(path), parent, {"study.folder": key})
                        found = self.find(status=None, folder=key)
                    if found[0].info.status != "FINISHED":
                        self.settle(found[0].info.run_id, "FINISHED")
                self._folders[path] = found[0].info.run_id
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

    def artifact_location(self, run_id: str, path: str) -> str:
        """Where a person finds an artifact: on the disk, or else on its run's page."""
        run = self.client.get_run(run_id)
        folder = local_folder(run)
        return str(folder / path) if folder else self.link(run)

    def link(self, run: Run) -> str:
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        return f"{self.ui_root}/#/{page}?workflowType=machine_learning"


def _pages(search: Any, *args: Any, **options: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(*args, page_token=token, **options)
        yield from page
        if not (token := page.token):
            return


def _shown(value: object) -> str:
    return ",".join(map(str, value)) or "none" if isinstance(value, list | tuple) else str(value)
