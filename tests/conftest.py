import os

# Before any library reads them: the tests run two at a time, and never reach the hub or the user's own store.
os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}

import shutil
from functools import cache

import pytest
import yaml

from tests import tiny

STORE_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "STUDY_OPTUNA_STORAGE")


@pytest.fixture(autouse=True)
def _own_store(monkeypatch):
    for name in STORE_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """Gives the folder of a tiny random encoder of the named architecture."""
    return cache(lambda name="bert": tiny.save_encoder(tmp_path_factory.mktemp(name), name))


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Creating MLflow's schema takes seconds, so most tests start from a copy."""
    from sqlalchemy import create_engine, text

    from study.tracking.store import Store

    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Store("", f"sqlite:///{path}")
    with create_engine(f"sqlite:///{path}").begin() as connection:  # its default experiment names this folder
        connection.execute(text("update experiments set artifact_location = 'mlruns/0'"))
    return path


@pytest.fixture
def workspace(tmp_path, monkeypatch, empty_database, encoder):
    """A working folder with tables, a store and a spec to change."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(empty_database, tmp_path)
    return Workspace(tmp_path, encoder())


class Workspace:
    def __init__(self, folder, encoder):
        self.folder = folder
        for seed, (split, rows) in enumerate({"train": 120, "dev": 60, "test": 60}.items()):
            tiny.write_table(folder / f"{split}.csv", tiny.posts(rows, seed))
        self.spec = {
            "name": "tiny",
            "tasks": {"mood": {split: f"{split}.csv" for split in ("train", "dev", "test")}},
            "families": {"bert": tiny.family(encoder, members=2), "linear": {"kind": "linear"}},
            "launcher": {"kind": "inline", "threads": 1},
            "analysis": {"subsets": 20, "resamples": 20, "folds": 2},
        }

    def write_spec(self):
        (self.folder / "spec.yaml").write_text(yaml.safe_dump(self.spec, sort_keys=False))
        return str(self.folder / "spec.yaml")

    def study(self, stage, *options):
        """Run the command in this process, and return its exit status."""
        from pipelines.cli import main

        try:
            main([stage, self.write_spec(), *map(str, options)])
        except SystemExit as stop:
            return stop.code
        return 0

    @property
    def store(self):
        from study.tracking.store import Store

        return Store(self.spec["name"], f"sqlite:///{self.folder / 'mlflow.db'}")

    def members(self, status="FINISHED", **tags):
        return [run for run in self.store.find(status=status, **tags) if "study.member_key" in run.data.tags]

    def results(self, *options):
        """The task's part of results.json, after analysing what the store holds."""
        import json

        assert self.study("analyze", "--out", "out", *options) == 0
        return json.loads((self.folder / "out/results.json").read_text())["tasks"]["mood"]
