"""A study on a real PostgreSQL, a real MLflow server and a two-node Ray cluster, all on loopback."""

import glob
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import optuna
import pytest

from study.tracking.records import read_finished
from tests.workspace import Workspace, free_port, kill_tree, server, wait_until

pytestmark = pytest.mark.cluster
PASSWORD = "hunter2-sesame"
OUTAGE = float(os.environ.get("STUDY_TEST_OUTAGE", "5"))  # seconds
RAY = str(Path(sys.executable).with_name("ray"))


def start_postgres(stack, folder):
    programs = Path(shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent  # noqa: PTH207
    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    data, port = folder / "postgres", free_port()
    data.mkdir()
    (folder / "password").write_text(PASSWORD)
    if user:
        shutil.chown(data, **user)
    options = ["-U", "study", "-A", "scram-sha-256", f"--pwfile={folder}/password", "-E", "UTF8", "--no-sync"]
    subprocess.run([programs / "initdb", data, *options], check=True, capture_output=True, cwd=folder, **user)
    command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, "-F"]
    stack.enter_context(server(command, port, cwd=folder, **user))
    where = ["-h", "127.0.0.1", "-p", str(port), "-U", "study"]
    wait_until(lambda: subprocess.run([programs / "pg_isready", "-q", *where]).returncode == 0)
    for name in ("mlflow", "optuna"):
        subprocess.run(
            [programs / "createdb", *where, name], check=True, env=os.environ | {"PGPASSWORD": PASSWORD}
        )
    return f"postgresql+psycopg://study:{PASSWORD}@127.0.0.1:{port}"


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, as Ray puts sockets in it
        folder.chmod(0o755)
        database, mlflow_port, ray_port = start_postgres(stack, folder), free_port(), free_port()

        def start_mlflow():
            command = [sys.executable, "-m", "mlflow", "server", "--port", mlflow_port, "--workers", 1]
            command += ["--artifacts-destination", folder / "artifacts"]
            env = {
                "MLFLOW_BACKEND_STORE_URI": f"{database}/mlflow",
                "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            }
            return stack.enter_context(server(command, mlflow_port, env, cwd=folder))

        def start_node(name, *role):
            """In an empty folder, with no variable that names the store."""
            (folder / name).mkdir()
            command = [RAY, "start", "--block", "--node-ip-address=127.0.0.1", "--num-cpus=1", "--num-gpus=0"]
            command += ["--object-store-memory=100000000", "--disable-usage-stats", *role]
            env = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
            return stack.enter_context(server(command, ray_port, env, cwd=folder / name))

        mlflow = start_mlflow()
        start_node(
            "head", "--head", f"--port={ray_port}", "--include-dashboard=false", f"--temp-dir={folder}/ray"
        )
        second = start_node("second", f"--address=127.0.0.1:{ray_port}")
        yield SimpleNamespace(**locals())


def probabilities(workspace):
    store = workspace.store
    return {
        run.data.tags["study.member_key"]: read_finished(store, run, 0).probabilities
        for run in workspace.members()
    }


def test_a_cluster_gives_the_local_result_though_it_loses_a_node_and_its_server(
    servers, workspace, empty_database, encoder, monkeypatch
):
    workspace.spec |= {"search": {"family": "bert", "trials": 2, "seeds": 1}, "export": {}}
    assert workspace.study("run", "--out", "out", "--set", "export=null") == 0
    expected = probabilities(workspace)

    remote = Workspace(workspace.folder / "remote", empty_database, encoder())
    (remote.folder / "mlflow.db").unlink()
    remote.spec = workspace.spec | {"launcher": {"kind": "ray", "address": f"127.0.0.1:{servers.ray_port}"}}
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:{PASSWORD}@127.0.0.1:{servers.mlflow_port}")
    monkeypatch.setenv("STUDY_OPTUNA_STORAGE", f"{servers.database}/optuna")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
        monkeypatch.setenv(name, "")  # so that what the store sets is undone
    process = remote.start("run", "--out", "out")
    try:
        wait_until(lambda: len(remote.members(status="RUNNING")) == 2 or process.poll() is not None)
        family = [*process.children(recursive=True), *servers.second.children(recursive=True)]
        assert not [each for each in family if PASSWORD in " ".join(each.cmdline())]
        kill_tree(servers.second)
        wait_until(lambda: remote.members(status="RUNNING", stage="bag") or process.poll() is not None, 300)
        kill_tree(servers.mlflow)
        time.sleep(OUTAGE)
        servers.start_mlflow()
        assert process.wait(500) == 0, (remote.folder / "log.txt").read_text()
    finally:
        kill_tree(process)

    np.testing.assert_equal(probabilities(remote), expected)
    store = remote.store
    assert set(Counter(run.data.tags["study.member_key"] for run in remote.members()).values()) == {1}
    assert remote.members(status="KILLED")
    assert store.find(status="RUNNING") == []
    results = [json.loads((each.folder / "out/results.json").read_text()) for each in (remote, workspace)]
    assert results[0]["tasks"]["mood"]["systems"] == results[1]["tasks"]["mood"]["systems"]
    assert store.client.get_model_version_by_alias("tiny-mood", "champion")

    study = optuna.load_study(study_name=None, storage=store.optuna_url)
    written = [
        *remote.folder.rglob("*"),
        *(servers.folder / "artifacts").rglob("*"),
        *(servers.folder / "ray").rglob("*"),
    ]
    assert not [file for file in written if file.is_file() and PASSWORD.encode() in file.read_bytes()]
    assert PASSWORD not in repr((store.find(status=None), study.user_attrs, study.trials))
    assert not list((servers.folder / "head").iterdir())


def test_a_refused_password_is_not_repeated(servers, workspace, monkeypatch, capsys):
    workspace.spec["search"] = {"family": "bert"}
    monkeypatch.setenv("STUDY_OPTUNA_STORAGE", f"{servers.database.replace(PASSWORD, 'wrong-sesame')}/optuna")
    assert workspace.study("search") == 1
    error = capsys.readouterr().err
    assert "authentication failed" in error
    assert "sesame" not in error


def test_ray_without_a_tracking_server_is_explained(workspace, capsys):
    assert workspace.study("bag", "--set", "launcher.kind=ray") == 2
    assert "mlflow server" in capsys.readouterr().err
