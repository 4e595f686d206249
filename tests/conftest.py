import os
import sys

# Before any library reads them: the tests run two at a time, and never reach the hub or the user's own store.
os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}

from functools import cache

import pytest

from tests import tiny
from tests.workspace import Workspace

STORE_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "STUDY_OPTUNA_STORAGE")


@pytest.fixture(autouse=True)
def _own_store():
    """Also afterwards, or a fixture that a whole module shares would meet what the last test left."""
    forget_store()
    yield
    forget_store()


def forget_store():
    if mlflow := sys.modules.get("mlflow"):
        mlflow.set_tracking_uri(None)
    for name in STORE_VARIABLES:
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("STUDY_DATA_DIR"):
        pytest.skip("needs STUDY_DATA_DIR")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """Gives the folder of a tiny random encoder of the named architecture."""
    return cache(lambda name="bert": tiny.save_encoder(tmp_path_factory.mktemp(name), name))


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Creating MLflow's schema takes seconds, so most tests start from a copy."""
    from study.tracking.store import MlflowStore

    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    MlflowStore("", f"sqlite:///{path}")
    return path


@pytest.fixture
def workspace(tmp_path, monkeypatch, empty_database, encoder):
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path, empty_database, encoder())
