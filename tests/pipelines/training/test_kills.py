"""Whole commands as real processes, killed and raced. STUDY_TEST_KILLS=20 runs the long form."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import optuna
import pytest

from tests.workspace import ON_PATH, Workspace, is_gone, wait_until

KILLS = int(os.environ.get("STUDY_TEST_KILLS", "4"))
MOMENTS = ("search launched", "search training", "bag launched", "bag training", "trained", "reported")
# The short form has the first four, which are in the search, the bag, the analysis and the export.
TARGETS = ("search launched", "bag training", "trained", "reported", "search training", "bag launched")
BLOWS = [
    (os.kill, signal.SIGKILL),
    (os.killpg, signal.SIGINT),
    (os.kill, signal.SIGTERM),
    (os.killpg, signal.SIGKILL),
    (os.kill, signal.SIGKILL),
]
ROOT = Path(__file__).parents[3]


def cheap(workspace, size=1):
    """Linear members start several times as fast as those that import torch."""
    workspace.spec |= {
        "families": {"linear": {"kind": "linear", "members": 1 + size, "holdout": 0.3, "c": 0.01}},
        "search": {
            "family": "linear",
            "trials": 1 + size,
            "seeds": min(size, 2),
            "space": {"c": [0.1, 1.0, 10.0]},
        },
        "combiners": [],
        "export": {},
        "launcher": {"kind": "projects", "workers": 2, "threads": 1},
    }
    return workspace


@pytest.fixture
def undisturbed(tmp_path, empty_database, encoder, monkeypatch):
    """Gives the scores of the same spec, run in one go in another store, by another launcher."""

    def run(spec):
        other = Workspace(tmp_path / "undisturbed", empty_database, encoder())
        other.spec = spec | {"launcher": {"kind": "inline", "threads": 1}, "export": None}
        with monkeypatch.context() as patch:
            patch.chdir(other.folder)
            assert other.study("run", "--out", "out") == 0
        return scores(other)

    return run


def scores(workspace):
    task = json.loads((workspace.folder / "out/results.json").read_text())["tasks"]["mood"]
    trials = [
        (trial["settings"], trial["scores"])
        for search in task["searches"].values()
        for trial in search["trials"]
    ]
    return task["chosen"], task["systems"], trials


def assert_tidy(workspace):
    assert set(Counter(run.data.tags["study.member_key"] for run in workspace.members()).values()) == {1}
    assert workspace.store.find(status="RUNNING") == []
    trials = optuna.load_study(study_name=None, storage=workspace.store.optuna_url).trials
    assert all(trial.state.is_finished() for trial in trials)
    assert len(workspace.store.client.search_model_versions()) == 1


def moments_reached(workspace, since):
    """Yield the moments that a command which began at this time is at."""
    log = (workspace.folder / "log.txt").read_text()
    yield from (moment for moment, mark in (("trained", "bag: "), ("reported", "report: ")) if mark in log)
    for run in workspace.members(status="RUNNING"):
        if run.info.start_time > 1000 * since:
            has_begun = "threads" in run.data.params  # which its worker logs first
            yield f"{run.data.tags['study.stage']} {'training' if has_begun else 'launched'}"


def wait_for(target, workspace, process, since):
    """Wait for the moment, or for a later one if earlier commands have done its work, and return it."""

    def reached():
        assert process.poll() is None, (workspace.folder / "log.txt").read_text()
        wanted = MOMENTS[MOMENTS.index(target) :]
        return next((moment for moment in moments_reached(workspace, since) if moment in wanted), None)

    return wait_until(reached)


def test_a_study_that_is_killed_again_and_again_ends_as_an_undisturbed_one(workspace, undisturbed):
    cheap(workspace, KILLS // 4)
    targets, struck = sorted(islice(cycle(TARGETS), KILLS), key=MOMENTS.index), []
    for target, (send, blow) in zip(targets, cycle(BLOWS)):
        since, process = time.time(), workspace.start("run", "--out", "out")
        moment = wait_for(target, workspace, process, since)
        children = process.children(recursive=True)
        send(process.pid, blow)
        struck.append((moment, blow.name, process.wait(60)))
        wait_until(lambda children=children: all(map(is_gone, children)), 30)
        if blow != signal.SIGKILL:
            assert "Traceback" not in (workspace.folder / "log.txt").read_text()
            assert workspace.store.find(status="RUNNING") == []
    print(*struck, sep="\n")
    assert workspace.start("run", "--out", "out").wait(300) == 0, (workspace.folder / "log.txt").read_text()
    assert_tidy(workspace)
    assert workspace.members(status="KILLED")
    assert scores(workspace) == undisturbed(workspace.spec)


def test_two_commands_on_a_new_store_train_nothing_twice(workspace, undisturbed):
    (cheap(workspace).folder / "mlflow.db").unlink()
    processes = [workspace.start("run", "--out", out, log=f"{out}.txt") for out in ("out", "other")]
    assert [process.wait(300) for process in processes] == [0, 0], (workspace.folder / "out.txt").read_text()
    assert_tidy(workspace)
    assert len(workspace.members(status=None)) == len(workspace.members())
    assert scores(workspace) == undisturbed(workspace.spec)


def test_mlflow_run_trains_members_as_projects_that_equal_inline_ones(workspace, undisturbed):
    workspace.spec["launcher"] = {"workers": 2, "threads": 1}
    workspace.spec["families"]["bert"]["members"] = 5
    parameters = {
        "spec": workspace.write_spec(),
        "set": "families.bert.members=1 seed=3",
        "out": workspace.folder / "out",
    }
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "run",
        str(ROOT),
        "--env-manager",
        "local",
        "--experiment-name",
        "mine",
    ]
    command += [f"-P{name}={value}" for name, value in parameters.items()]
    result = subprocess.run(command, env=os.environ | ON_PATH, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    store = workspace.store
    [parent], members = store.find({"study.stage": "run"}), workspace.members()
    assert parent.data.tags["mlflow.project.entryPoint"] == "main"
    assert {run.info.experiment_id for run in [parent, *members]} == {
        store.client.get_experiment_by_name("mine").experiment_id
    }
    assert [run.data.tags["mlflow.project.backend"] for run in members] == ["local", "local"]
    workspace.spec["families"]["bert"]["members"] = 1
    assert scores(workspace) == undisturbed(workspace.spec | {"seed": 3})
    assert workspace.results("--set", "seed=3")["missing"] == []  # `study` finds what `mlflow run` trained
