"""When the alias moves, through whole commands on a real store."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import load
from study.monitoring.compared_model import ComparedModel
from study.serving.saved import ENSEMBLE
from study.store.history import history
from study.tracking import registry
from tests import tiny
from tests.pipelines.registry.test_weeks import MODEL, aliases, posts, team, write  # noqa: F401
from tests.workspace import free_port, server, status

pytestmark = pytest.mark.usefixtures("team")
FOLDED = {"train": "posts.csv", "test_share": 0.2, "folds": 2}


def week(workspace, capsys, rows, *options, expected=0):
    write(rows)
    capsys.readouterr()
    assert workspace.study("run", *options) == expected
    return "".join(capsys.readouterr())


def folder_of(workspace, number):
    store = workspace.store
    return registry.folder_of(store, store.client.get_model_version("tiny-mood", number)) / ENSEMBLE


def test_a_model_that_learns_a_new_class_is_promoted(workspace, capsys):
    workspace.spec["tasks"]["mood"] = FOLDED
    rows = posts(400, 0)
    week(workspace, capsys, [row for row in rows if row[1] != "sad"])
    assert "clearly better" in week(workspace, capsys, rows)
    assert aliases(workspace) == {"champion": 2}


def test_a_small_table_in_place_of_a_large_one_waits_for_the_printed_command(workspace, capsys):
    week(workspace, capsys, posts(300, 0))
    printed = week(workspace, capsys, posts(60, 1))
    assert re.search("can't be compared|the limit is 3", printed)
    assert workspace.study("export", "--out", "model") == 0
    assert aliases(workspace) == {"champion": 1, "challenger": 2}
    assert status(*shlex.split(re.search(r"study (promote .*)", printed)[1])) == 0
    assert aliases(workspace)["champion"] == 2

    assert status("rollback", MODEL) == 0
    assert "was rolled back" in week(workspace, capsys, posts(60, 1))
    assert aliases(workspace)["champion"] == 1
    assert status("promote", "models:/tiny-mood@challenger", "--alias", "trial") == 0
    assert aliases(workspace)["trial"] == 2
    for wrong in ("models:/tiny-mood/9", "models:/tiny-mood", "models:/it's/1", "models:/tiny-mood@none"):
        assert status("promote", wrong) == 2


def test_an_unrelated_table_is_no_champion_whatever_its_labels(workspace, capsys):
    week(workspace, capsys, posts(300, 0))
    other = [(text[::-1], label) for text, label in posts(300, 1)]
    assert 'never answers "calm"' in week(workspace, capsys, [(text, f"{label}er") for text, label in other])
    printed = week(workspace, capsys, other)
    assert re.search(r"clearly better.*earlier rows.*clearly worse", printed)
    assert aliases(workspace) == {"champion": 1, "challenger": 3}


def test_a_better_table_of_the_same_task_is_promoted(workspace, capsys):
    week(workspace, capsys, posts(300, 0), "--set", "families.linear.most_characters=10")
    assert "earlier rows" in week(workspace, capsys, posts(300, 1))
    assert aliases(workspace) == {"champion": 2}


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"PK\3\4")])
def test_a_holder_that_cannot_be_read_is_an_error(workspace, capsys, damage):
    week(workspace, capsys, posts(200, 0))
    damage(folder_of(workspace, 1) / "seen.npz")
    printed = week(workspace, capsys, posts(300, 0), expected=1)
    assert "could not be compared with version 1" in printed
    assert aliases(workspace) == {"champion": 1, "challenger": 2}


def test_a_refused_download_is_an_error_and_a_servers_versions_are_pruned(workspace, capsys, monkeypatch):
    Path("guarded.py").write_text(
        "import os\nfrom flask import abort, request\nfrom mlflow.server import app\n"
        "@app.before_request\ndef refuse():\n"
        "    if os.path.exists('refuse') and request.method == 'GET' and request.path.endswith('seen.npz'):\n"
        "        if open('refuse').read() in request.path: abort(403)\n"
    )
    settings = {
        "_MLFLOW_SERVER_FILE_STORE": workspace.store.uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": workspace.store.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": str(Path("served").resolve()),
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
    }
    port = free_port()
    with server(["flask", "--app", "guarded", "run", "--host", "127.0.0.1", "--port", port], port, settings):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        week(workspace, capsys, rows := posts(200, 0))
        first = workspace.store.client.get_model_version("tiny-mood", 1).source.removeprefix("models:/")
        Path("refuse").write_text(first)
        hasty = "--set", "families.linear.most_characters=10"
        assert "403" in week(workspace, capsys, rows, *hasty, expected=1)
        assert aliases(workspace) == {"champion": 1, "challenger": 2}
        Path("refuse").unlink()
        assert "clearly worse" in week(workspace, capsys, rows, *hasty)

        workspace.store.client.delete_registered_model_alias("tiny-mood", "challenger")
        assert status("prune", "--delete") == 0
        assert [first in file.parts for file in Path("served").rglob("MLmodel")] == [True]


def test_a_near_copy_of_a_training_post_is_no_evidence(workspace, capsys):
    rows = [
        (f"{text} as I told the neighbours on day {n} at {n * 7919}", label)
        for n, (text, label) in enumerate(posts(200, 0))
    ]
    week(workspace, capsys, rows)
    [data] = earlier = history(workspace.store, "mood")
    texts = [f"RT @someone: {text}!" for text in data.texts("train")[:20]] + ["an awful fool"]
    today = type(data)({"dev": pd.DataFrame({"text": texts})}, data.labels)
    assert list(ComparedModel(folder_of(workspace, 1), earlier, "cpu").answers(today, True).dropna()) == [
        "rude"
    ]


def test_models_at_one_operating_point_are_compared_as_served(workspace, capsys):
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "dev": "posts.csv"}
    week(workspace, capsys, rows := posts(400, 3))
    workspace.spec["operating_point"] = {"label": "rude", "recall": 0.97}
    assert "operating points differ" in week(workspace, capsys, rows)
    assert aliases(workspace) == {"champion": 2}

    printed = week(workspace, capsys, rows := rows + posts(100, 4), "--set", "families.linear.c=3")
    texts, truth = zip(*rows, strict=True)
    ours, theirs = (
        100 * f1_score(truth, load(f"models:/tiny-mood/{number}").predict(list(texts)), average="macro")
        for number in (3, 2)
    )
    assert f"it scores {ours:.1f} macro F1 against {theirs:.1f}" in printed and theirs < 80
    assert (
        "can't promise its operating point"
        in week(workspace, capsys, rows[:50]).partition("stays champion")[2]
    )


def test_a_weaker_system_takes_over_when_only_it_keeps_a_promise_that_was_added(
    workspace, capsys, monkeypatch
):
    workspace.spec["families"]["hasty"] = {"kind": "linear", "most_characters": 14}
    workspace.spec["combiners"] = []
    week(workspace, capsys, rows := posts(600, 0))
    workspace.spec["operating_point"] = {"label": "rude", "recall": 0.5}
    monkeypatch.setattr(
        "study.analysis.selection.choice._eligible", lambda found, _: {"hasty": found["hasty"]}
    )
    assert "clearly worse" in week(workspace, capsys, rows + posts(50, 1))
    assert "which version 1 can't on these rows" in week(workspace, capsys, rows)
    assert aliases(workspace) == {"champion": 3, "challenger": 2}


def test_a_collapsed_system_is_not_registered_and_takes_no_alias_even_by_name(workspace, capsys):
    workspace.spec["families"] = {"flat": {"kind": "naive_bayes", "alpha": 1e9, "class_weights": False}}
    assert "was not exported" in week(workspace, capsys, posts(200, 0), expected=1)
    assert workspace.study("export", "--alias", "any", "--out", "model") == 1
    assert (registry.all_aliases(workspace.store), Path("model").exists()) == ({}, False)
    assert (workspace.study("export", "--system", "flat"), aliases(workspace)) == (0, {"challenger": 1})


def test_a_collapsed_student_is_left_out_and_the_run_goes_on(workspace, capsys, encoder):
    workspace.spec["families"]["bert"] = tiny.family(encoder(), epochs=1, learning_rate=1e-9)
    workspace.spec["distill"] = {"family": "bert"}
    assert "student of mood has collapsed" in week(workspace, capsys, posts(200, 0))
    assert aliases(workspace) == {"champion": 1}


def test_a_large_registry_is_read_to_its_end(workspace, capsys):
    client = workspace.store.client
    for number in range(101):
        client.create_registered_model(f"a{number}")
    week(workspace, capsys, posts(100, 0))
    week(workspace, capsys, posts(120, 0), "--set", "export.promote=always")
    assert (status("rollback", MODEL), aliases(workspace)) == (0, {"champion": 1})
    assert status("predict", "models:/typo@champion", "posts.csv", "-o", "answers.csv") == 2
    assert f"This store has: {MODEL}." in capsys.readouterr().err
    assert status("prune") == 0
    assert "tiny-mood/1" not in capsys.readouterr().out


def test_an_export_takes_nothing_from_the_callers_project(workspace, capsys):
    for name in (names := {"pyproject.toml", "uv.lock", ".python-version"}):
        Path(name).write_text("# private\n")
    week(workspace, capsys, posts(100, 0))
    assert not names & {file.name for file in Path("mlruns").rglob("*")}
