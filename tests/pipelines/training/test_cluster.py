"""A study on a real PostgreSQL, a real MLflow server and a two-node Ray cluster, all on loopback."""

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
import psutil
import pytest

from study.store.records import read_member_result
from study.store.scratch import scratch_folder
from tests import tiny
from tests.workspace import Workspace, free_port, kill_tree, server, wait_until

pytestmark = pytest.mark.cluster
PASSWORD = f"sesame-{os.getpid()}"
OUTAGE = float(os.environ.get("STUDY_TEST_OUTAGE", "5"))  # seconds
ON_LOOPBACK = ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def start_postgres(stack, folder):
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    programs = Path(initdb).resolve().parent  # Debian keeps them off the PATH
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


def start_ray(stack, folder):
    """Two nodes that live in a folder of their own, with no variable that names the store."""
    home = folder / "nodes"
    home.mkdir()
    # Without this file, Ray asks the cloud providers' metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        for variable in (
            ON_LOOPBACK,
            ("HOME", str(home)),
            ("RAY_TMPDIR", str(folder)),
            ("RAY_USAGE_STATS_ENABLED", "0"),
        ):
            patch.setenv(*variable)
        from ray.cluster_utils import Cluster

        cluster, node = Cluster(), {"num_cpus": 1, "object_store_memory": 100_000_000}
        stack.callback(cluster.shutdown)
        cluster.add_node(include_dashboard=False, **node)
        cluster.add_node(**node)
    return cluster


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, as Ray puts sockets in it
        folder.chmod(0o755)
        database, mlflow_port = start_postgres(stack, folder), free_port()

        def start_mlflow():
            command = [sys.executable, "-m", "mlflow", "server", "--port", mlflow_port, "--workers", 1]
            command += ["--artifacts-destination", folder / "artifacts"]
            env = {
                "MLFLOW_BACKEND_STORE_URI": f"{database}/mlflow",
                "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            }
            return stack.enter_context(server(command, mlflow_port, env, cwd=folder))

        yield SimpleNamespace(
            folder=folder,
            database=database,
            mlflow_port=mlflow_port,
            mlflow=start_mlflow(),
            start_mlflow=start_mlflow,
            ray=start_ray(stack, folder),
        )


def probabilities(workspace):
    store = workspace.store
    return {
        run.data.tags["study.member_key"]: read_member_result(store, run, 0).probabilities
        for run in workspace.members()
    }


def test_a_cluster_gives_the_local_result_though_it_loses_a_node_and_its_server(
    servers, workspace, empty_database, encoder, monkeypatch
):
    workspace.spec |= {"search": {"family": "bert", "trials": 2, "seeds": 1}, "export": {}}
    workspace.spec["families"]["top"] = tiny.family(encoder(), frozen_layers=1)
    assert workspace.study("run", "--out", "out", "--set", "export=null") == 0
    expected = probabilities(workspace)

    remote = Workspace(workspace.folder / "remote", empty_database, encoder())
    (remote.folder / "mlflow.db").unlink()
    remote.spec = workspace.spec | {"launcher": {"kind": "ray", "address": servers.ray.address}}
    own_encoder = shutil.copytree(encoder(), remote.folder / Path(encoder()).name)
    remote.spec["families"]["bert"]["encoder"] = str(own_encoder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:{PASSWORD}@127.0.0.1:{servers.mlflow_port}")
    monkeypatch.setenv("STUDY_OPTUNA_STORAGE", f"{servers.database}/optuna")
    monkeypatch.setenv(*ON_LOOPBACK)
    for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
        monkeypatch.setenv(name, "")  # so that what the store sets is undone
    process = remote.start("run", "--out", "out")
    try:
        wait_until(lambda: len(remote.members(status="RUNNING")) == 2 or process.poll() is not None)
        for file in [
            *own_encoder.iterdir(),
            *remote.folder.glob("*.csv"),
        ]:  # no worker may need the driver's disk
            file.unlink()
        commands = [each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])]
        assert not [words for words in commands if PASSWORD in " ".join(words)]
        servers.ray.remove_node(next(iter(servers.ray.worker_nodes)), allow_graceful=False)
        wait_until(lambda: remote.members(status="RUNNING", stage="bag") or process.poll() is not None)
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
    assert not scratch_folder(store.find({"study.role": "command"})[-1].info.run_id).exists()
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
    assert not list((servers.folder / "nodes").rglob("mlruns"))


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
