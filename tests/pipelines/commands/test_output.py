"""What a command reads once, and what it leaves on the disk and in the registry."""

import errno
import json
import os
import re
import shutil
import stat
import tempfile
from collections import Counter
from pathlib import Path

import pytest
import yaml

from pipelines.shipped import resolve
from study import run
from study.data.tables import table
from study.engine import engine
from study.tracking import models
from tests import tiny
from tests.workspace import Workspace, status


def exporting(workspace):
    workspace.spec |= {"families": {"linear": {"kind": "linear"}}, "combiners": [], "export": {}}
    return workspace


def counted(monkeypatch, module, name, calls):
    function = getattr(module, name)

    def call(first, *args):
        calls[name, getattr(first, "name", None)] += 1
        return function(first, *args)

    monkeypatch.setattr(module, name, call)


def test_a_command_reads_each_table_once_and_analyses_once(workspace, monkeypatch):
    calls = Counter()
    for module, name in ((table, "read_chunks"), (engine, "select"), (run, "analyze_task")):
        counted(monkeypatch, module, name, calls)
    workspace.spec["families"]["bert"] |= {"members": 1, "epochs": 1}
    workspace.spec |= {"refit": True, "distill": {"family": "bert"}, "export": {}}
    assert workspace.study("run") == 0
    assert (len(calls), set(calls.values())) == (5, {1})
    calls.clear()
    assert workspace.study("check") == 0
    assert list(calls.values()) == [1, 1, 1]


def test_output_follows_the_umask_and_leaves_a_folders_mode_alone(workspace):
    Path("out").mkdir(0o775)
    Path("out").chmod(0o775)
    usual = os.umask(0o022)
    try:
        assert (
            exporting(workspace).study("run", "--out", "out")
            == workspace.study("export", "--out", "out")
            == 0
        )
    finally:
        os.umask(usual)
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o775
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("out").rglob("*")} == {0o644, 0o755}
    registered = [path for path in Path("mlruns").glob("*/models/*/**/*") if "ensemble" in path.parts]
    assert {stat.S_IMODE(path.stat().st_mode) for path in registered} == {0o644, 0o755}


def test_a_read_only_folder_is_refused_before_any_training(workspace, monkeypatch, capsys):
    def refuse(dir):  # modes don't bind root
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("pipelines.arguments.common.TemporaryFile", refuse)
    assert workspace.study("run", "--out", "out/deep") == 2
    assert f"{workspace.folder} can't be written to: Read-only file system" in capsys.readouterr().err
    assert workspace.members(status=None) == []


def test_any_script_and_a_percent_sign_may_be_in_a_name(tmp_path, monkeypatch, empty_database, encoder):
    workspace = exporting(Workspace(tmp_path / "My%20Data", empty_database, encoder()))
    monkeypatch.chdir(workspace.folder)
    workspace.spec["tasks"] = dict.fromkeys(["हिंदी", "हुंदा"], workspace.spec["tasks"]["mood"])
    assert workspace.study("run") == 0
    assert {model.name for model in workspace.store.client.search_registered_models()} == {
        "tiny-हिंदी",
        "tiny-हुंदा",
    }
    assert status("predict", "models:/tiny-हिंदी@champion", "test.csv", "-o", "answers.csv") == 0
    search = "search={family: linear, trials: 1, seeds: 1, space: {c: [1]}}"
    assert workspace.study("search", "--set", search, "--set", "launcher.kind=projects") == 0
    assert [path.name for path in tmp_path.iterdir()] == ["My%20Data"]


def test_a_card_is_printable_and_fits_the_registry(workspace):
    pairs = [(text, f"\x1b[31m{label}") for text, label in tiny.posts(120)]
    tiny.write_table(workspace.folder / "train.csv", pairs)
    exporting(workspace).spec |= {"tasks": {"mood": {"train": "train.csv"}}, "description": "é" * 6000}
    assert workspace.study("run") == workspace.study("export", "--out", "model") == 0
    [version] = workspace.store.client.search_model_versions()
    assert len(version.description.encode()) <= 5000 and version.description.endswith("MODEL_CARD.md.")
    card = Path("model/mood/MODEL_CARD.md").read_text()
    assert "\x1b" not in card and "31mcalm" in card and "## Limits" in card


def test_an_error_spells_out_an_escape_code(workspace, capsys):
    Path("train.csv").write_text("text,\x1b[2Jkind\na,b\n")
    assert workspace.study("check", "--set", "tasks.mood.label=nope") == 2
    assert "\x1b" not in capsys.readouterr().err


def test_a_registered_model_whose_files_are_gone_is_explained_and_made_again(workspace, capsys):
    predict = "predict", "models:/tiny-mood@champion", "test.csv", "-o", "answers.csv"
    assert exporting(workspace).study("run") == 0
    shutil.rmtree("mlruns")
    assert status(*predict) == 2
    assert "its files are gone" in capsys.readouterr().err
    assert workspace.study("run") == status(*predict) == 0


def test_the_next_command_clears_away_a_killed_export(workspace, monkeypatch, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert exporting(workspace).study("bag") == 0
    # The real command, which dies as it is about to finish logging the model.
    Path("sitecustomize.py").write_text(
        "import os, mlflow\nmlflow.MlflowClient.finalize_logged_model = lambda *_: os.kill(os.getpid(), 9)\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{workspace.folder}{os.pathsep}{Path(models.__file__).parents[2]}")
    assert workspace.start("export").wait(300) == -9
    store = workspace.store
    assert list(scratch.iterdir()) and store.client.search_logged_models([store.experiment_id])
    assert status("status") == 0
    assert list(scratch.iterdir()) == store.client.search_logged_models([store.experiment_id]) == []


@pytest.mark.parametrize("source", ["spec", "table"])
def test_a_saved_spec_is_the_same_spec_and_can_be_edited(workspace, encoder, source):
    workspace.spec["tasks"]["mood"]["families"] = {"bert": {"epochs": 1}}
    local = [
        f"families={{bert: {{kind: frozen, encoder: {encoder()}, max_length: 16}}, linear: {{kind: linear}}}}"
    ]
    name, overrides = (workspace.write_spec(), []) if source == "spec" else ("train.csv", local)
    words = "check", name, *(f"--set={each}" for each in overrides), "--save", "saved.yaml"
    assert (status(*words), status(*words)) == (0, 2)
    assert resolve("saved.yaml").spec == resolve(name, overrides).spec
    blocks = yaml.safe_load(Path("saved.yaml").read_text())
    blocks["families"]["linear"]["c"] = 0.5
    Path("saved.yaml").write_text(yaml.safe_dump(blocks))
    assert [task.families["linear"].c for task in resolve("saved.yaml").spec.tasks.values()] == [0.5]


def test_a_run_ends_in_five_lines_at_most_and_its_report_has_the_champion(workspace, capsys):
    exporting(workspace).spec["families"]["linear"] |= {"most_characters": 10}
    assert workspace.study("run") == 0
    capsys.readouterr()
    assert workspace.study("run", "--set", "families.linear.most_characters=500", "--out", "out") == 0
    lines = re.split(r"\n *\n", capsys.readouterr().out)[-1].splitlines()
    assert len(set(lines)) == len(lines) <= 5 and lines[0].startswith("Use the tf-idf model. It scores")
    assert lines[1].startswith("Version 2 replaces version 1 as champion.")
    page = workspace.folder / "out/report.html"
    assert lines[-1] == f"Model: models:/tiny-mood@champion (version 2) · Report: {page}"
    for copy in (
        page,
        *(path for path in Path("mlruns").rglob("report.html") if "Old against" in path.read_text()),
    ):
        promotion = json.loads(copy.with_name("results.json").read_text())["tasks"]["mood"]["promotion"]
        assert (promotion["version"], promotion["holder"], promotion["given"]) == ("2", "1", "champion")
    assert promotion["scores"]["new"] > promotion["scores"]["old"] and "→" in page.read_text()
    assert copy != page and "Version 2 is now champion" in page.read_text()
