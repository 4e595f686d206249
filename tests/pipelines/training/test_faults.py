import errno
import json
import os
import shutil
import time
from collections import namedtuple

import mlflow
import psutil
import pytest

from study.members.neural import training
from study.members.sparse.linear import Linear
from study.serving.ensemble import Ensemble
from study.tracking.artifacts import local_folder
from study.tracking.processes.drivers import TrackedDriver, reap
from tests import tiny
from tests.workspace import status, wait_until


def linear_only(workspace, members=2):
    workspace.spec |= {
        "families": {"linear": {"kind": "linear", "members": members, "holdout": 0.2}},
        "combiners": [],
    }
    return workspace


def report(workspace, capsys):
    capsys.readouterr()
    assert status("status", "--json") == 0
    return json.loads(capsys.readouterr().out)["studies"]["tiny"]["tasks"]["mood"]


def test_one_members_failure_stays_local_and_is_not_retried_in_vain(workspace, capsys):
    workspace.spec["families"]["bert"] |= {"members": 1, "learning_rate": 1e30}
    assert workspace.study("run", "--out", "out", "--set", "export={}") == 1
    assert workspace.store.client.search_registered_models() == []
    assert "Lower learning_rate" in capsys.readouterr().err
    [failed], [finished] = workspace.members(status="FAILED"), workspace.members()
    assert finished.info.run_name == "mood linear #0"
    assert "FloatingPointError" in (local_folder(failed) / "log.txt").read_text()
    assert "The bag of bert has 0 of its 1 members" in (workspace.folder / "out/report.html").read_text()
    counts = report(workspace, capsys)
    assert [counts[state] for state in ("done", "running", "failed", "waiting")] == [1, 0, 1, 0]


def test_a_study_stops_early_when_every_member_fails_alike(workspace, monkeypatch, capsys):
    monkeypatch.setattr(Linear, "_solve", None)
    assert linear_only(workspace, 30).study("run") == 1
    assert "every member fails in the same way: TypeError" in capsys.readouterr().err
    assert 3 <= len(workspace.members(status="FAILED")) < 10


def test_a_member_that_runs_out_of_memory_is_retried_with_smaller_micro_batches(workspace, monkeypatch):
    backward = training.backward

    def hungry(network, *args):
        if network.micro_tokens > 200:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes")
        return backward(network, *args)

    monkeypatch.setattr(training, "backward", hungry)
    assert workspace.study("member") == workspace.study("member") == 0
    tries = [(run.info.status, run.data.params["micro_tokens"]) for run in workspace.members(status=None)]
    assert tries == [("FAILED", "2048"), ("FAILED", "512"), ("FINISHED", "128")]


def test_a_member_whose_process_is_killed_is_tried_again(workspace):
    linear_only(workspace, 1).spec["launcher"] = {"kind": "projects"}
    process = workspace.start("bag")
    [worker] = wait_until(
        lambda: [each for each in process.children() if "study.tracking.worker" in each.cmdline()]
    )
    worker.kill()
    assert process.wait(120) == 0
    assert [run.info.status for run in workspace.members(status=None)] == ["KILLED", "FINISHED"]


def test_a_study_leaves_no_store_in_the_environment_for_the_next_one(workspace, monkeypatch):
    mlflow.set_tracking_uri("sqlite:///elsewhere.db")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    linear_only(workspace, 1).spec["launcher"] = {"kind": "projects"}
    assert workspace.study("bag") == 0
    assert len(workspace.members()) == 1
    assert "MLFLOW_TRACKING_URI" not in os.environ


def test_a_full_disk_finishes_no_member_and_a_rerun_does(workspace, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Linear, "_save", full)
        assert linear_only(workspace).study("bag") == 1
        assert "No space left" in capsys.readouterr().err
        assert workspace.members() == []
    assert workspace.study("bag") == 0
    monkeypatch.setattr("study.engine.stages.report.write_report", full)
    assert workspace.study("analyze") == 1
    assert "study prune" in capsys.readouterr().err


def test_a_passing_failure_costs_a_search_no_trial(workspace, monkeypatch):
    workspace.spec["families"] = {"linear": {"kind": "linear", "holdout": 0.2}, "svc": {"kind": "svc"}}
    workspace.spec["search"] = {"family": "linear", "trials": 2, "seeds": 1}
    with monkeypatch.context() as patch:
        patch.setattr(Linear, "_solve", None)
        assert workspace.study("run", "--out", "out") == 1
    assert [run.info.run_name for run in workspace.members()] == ["mood svc #0"]
    assert len(workspace.members(status="FAILED")) == 2
    assert "The search of linear has not finished" in (workspace.folder / "out/report.html").read_text()
    assert workspace.study("search") == 0
    trials = workspace.results()["searches"]["linear"]["trials"]
    assert (len(trials), trials[0]["settings"]) == (2, {"holdout": 0.2})


def test_settings_that_diverge_cost_their_trial_and_the_search_finishes(workspace):
    space = dict.fromkeys(["max_length", "holdout", "patience"]) | {"learning_rate": [0.01]}
    workspace.spec["search"] = {"family": "bert", "trials": 4, "seeds": 1, "space": space}
    workspace.spec["families"]["bert"] |= {"learning_rate": 1e30, "epochs": 1}
    assert workspace.study("search") == 1
    assert workspace.study("member") == 0
    assert workspace.members(stage="bag")[0].data.params["learning_rate"] == "0.01"


def test_a_study_that_will_not_fit_says_so_before_it_starts(workspace, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(100_000))
    assert workspace.study("run") == 2
    assert "keep_weights: false" in capsys.readouterr().err
    assert workspace.members(status=None) == []


def truncate(path):
    path.write_bytes(path.read_bytes()[:-10])


def garble(path):
    path.write_bytes(path.read_bytes()[:-10] + bytes(range(10)))


@pytest.mark.parametrize(
    ("harm", "file"),
    [
        (truncate, "predictions.npz"),
        (garble, "predictions.npz"),
        (truncate, "weights/weights.safetensors"),
        (shutil.rmtree, ""),
    ],
)
def test_a_member_with_a_damaged_file_is_trained_again(workspace, harm, file):
    assert linear_only(workspace).study("bag") == 0
    harm(local_folder(workspace.members()[0]) / file)
    assert workspace.study("bag") == workspace.study("bag") == 0
    assert [run.info.run_name for run in workspace.members()] == [f"mood linear #{i}" for i in (0, 1, 0)]


def test_damage_that_only_reading_finds_stops_an_export_and_heals_on_a_rerun(workspace, monkeypatch, capsys):
    monkeypatch.setattr("study.tracking.artifacts.SMALL", 0)
    linear_only(workspace, 1).spec["export"] = {}
    assert workspace.study("bag") == 0
    garble(local_folder(workspace.members()[0]) / "weights/weights.safetensors")
    assert workspace.study("export") == 1
    assert "`study run` makes it again" in capsys.readouterr().err
    assert workspace.study("run") == 0
    assert len(workspace.members()) == 2


def test_deleted_runs_and_damaged_data_are_missed_and_then_made_again(workspace):
    assert linear_only(workspace).study("bag") == 0
    before, store = workspace.results()["systems"], workspace.store
    store.client.delete_run(workspace.members()[1].info.run_id)
    assert "1 of its 2 members" in workspace.results()["missing"][0]
    truncate(next(workspace.folder.rglob("dev.parquet")))
    assert workspace.study("analyze") == 1
    assert workspace.study("bag") == 0
    store.client.delete_run(store.find({"study.role": "task"})[0].info.run_id)
    assert workspace.study("bag") == 0
    assert (workspace.results()["systems"], len(workspace.members())) == (before, 2)


def test_changed_data_or_space_mixes_with_nothing_and_loses_nothing(workspace):
    linear_only(workspace, 1).spec["search"] = {"family": "linear", "trials": 1, "seeds": 1}
    assert workspace.study("search") == workspace.study("search", "--set", "search.space.c=[1, 2]") == 0
    assert (len(workspace.store.find({"study.role": "search"})), len(workspace.members())) == (2, 1)
    tiny.write_table(workspace.folder / "train.csv", tiny.posts(120, 9))
    assert workspace.study("search") == 0
    tiny.write_table(workspace.folder / "train.csv", tiny.posts(120, 0))
    assert workspace.study("search") == 0
    assert (len(workspace.store.find({"study.role": "search"})), len(workspace.members())) == (3, 2)


def test_only_a_dead_commands_runs_are_marked_killed(workspace):
    store, here = workspace.store, TrackedDriver.tags()
    commands = {
        "alive here": here,
        "dead here": here | {"study.process": f"{psutil.Process().pid} 0.00"},  # its id has been reused
        "alive elsewhere": here | {"study.host": "other"},
        "silent elsewhere": here | {"study.host": "other", "study.heartbeat": str(time.time() - 3600)},
    }
    for name, tags in commands.items():
        store.start(f"{name}'s member", tags={"study.command": store.start(name, tags=tags)})
    store.client.create_run(store.experiment_id, run_name="another program's")
    reap(store)
    killed = {run.info.run_name for run in store.find(status="KILLED")}
    assert killed == {name + part for name in ("dead here", "silent elsewhere") for part in ("", "'s member")}
    assert len(store.find(status="RUNNING")) == 5


def test_a_claim_holds_against_other_hosts_until_its_command_falls_silent(workspace, capsys):
    store, here = workspace.store, TrackedDriver.tags()
    first, second = (
        TrackedDriver(store, store.start("run", tags=here | {"study.host": host})) for host in "ab"
    )
    with first.claim("key") as ours:
        with second.claim("key") as theirs:
            assert (ours, theirs) == (True, False)
        assert "Another command" in capsys.readouterr().err
        store.set_tags(first.run_id, {"study.heartbeat": time.time() - 3600})
        with second.claim("key") as theirs:
            assert theirs
    for each in (first, second):
        each.stopping.set()


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_analyses_exports_and_trains_nothing(
    workspace, tmp_path_factory, monkeypatch, move
):
    linear_only(workspace).spec["export"] = {}
    assert (
        workspace.start("run").wait(120) == 0
    )  # MLflow remembers a run's folder for as long as a process lives
    before, old = workspace.results()["systems"], workspace.folder
    workspace.folder = tmp_path_factory.mktemp("new") / "it's 100% é"
    monkeypatch.chdir(workspace.folder.parent)
    move(old, workspace.folder)
    monkeypatch.chdir(workspace.folder)
    shutil.rmtree(old, ignore_errors=True)
    assert workspace.results()["systems"] == before
    assert workspace.study("bag") == workspace.study("export", "--out", "model") == 0
    assert (
        Ensemble(workspace.folder / "model/mood/artifacts/ensemble").predict(["you fool"])["label"][0]
        == "rude"
    )
    assert len(workspace.members()) == 2
    assert not old.exists()


def test_prune_frees_only_what_no_spec_uses_and_only_when_told(workspace, capsys):
    assert (
        linear_only(workspace, 1).study("bag", "--set", "families.linear.c=1") == workspace.study("bag") == 0
    )
    old, current = (local_folder(run) for run in workspace.members())
    capsys.readouterr()
    assert status("prune") == 0
    assert capsys.readouterr().out.count("weights") == 1
    assert (old / "weights").exists()
    assert status("prune", "--delete") == 0
    assert [
        (old / "weights").exists(),
        (old / "predictions.npz").exists(),
        (current / "weights").exists(),
    ] == [False, True, True]
    assert workspace.results("--set", "families.linear.c=1")["missing"] == []
    assert workspace.study("export", "--set", "families.linear.c=1") == 2
    assert workspace.study("bag", "--set", "families.linear.c=1") == 0
    assert len(workspace.members()) == 3


def test_status_counts_members_and_estimates_the_time_left(workspace, capsys):
    linear_only(workspace, 4).spec["search"] = {"family": "linear", "trials": 2, "seeds": 1}
    assert workspace.study("member") == 0
    counts = report(workspace, capsys)
    assert (counts["done"], counts["waiting"]) == (1, 3 + 4)
    assert counts["seconds_left"] > 0
    assert workspace.study("search") == workspace.study("bag") == 0
    counts = report(workspace, capsys)
    assert (counts["waiting"], counts["seconds_left"]) == (0, 0)
    assert counts["done"] >= 6


def test_a_specs_status_passes_over_its_tasks_that_have_not_begun(workspace, capsys):
    tasks = linear_only(workspace, 1).spec["tasks"]
    tasks["later"] = dict(tasks["mood"])
    assert workspace.study("bag", "--task", "mood") == 0
    capsys.readouterr()
    assert workspace.study("status") == 0
    assert capsys.readouterr().out == "tiny mood: 1 done, 0 running, 0 failed, 0 waiting\n"
    assert workspace.study("status", "--task", "later") == 2
    assert 'nothing on the task "later"' in capsys.readouterr().err


def test_looking_for_a_store_leaves_none_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [status(command) for command in ("status", "prune", "ui")] == [2, 2, 2]
    assert list(tmp_path.iterdir()) == []
