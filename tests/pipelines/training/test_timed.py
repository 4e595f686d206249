"""Whole commands with folds and a time."""

import json
import random
from bisect import insort
from pathlib import Path

import mlflow.projects
import numpy as np
import psutil
import pytest

from study import EnsembleClassifier, load
from study.serving.ensemble import Manifest
from study.store.format import Artifact
from study.store.records import read_arrays
from tests import tiny
from tests.workspace import status

TEST_POSTS, TEST_LABELS = map(list, zip(*tiny.posts(60, 2), strict=True))


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())["tasks"]["mood"]


def workers():
    children = (child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children())
    return [words for words in children if "study.engine.processes.worker" in words]


def test_a_timed_study_saves_a_plan_that_gives_the_same_numbers_and_a_model_that_agrees(
    workspace, encoder, capsys, monkeypatch
):
    workspace.spec |= {"combiners": ["weighted"], "export": {}, "launcher": {"kind": "mixed"}}
    workspace.spec["analysis"]["choose"] = "safest"
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", "folds": 2}
    workspace.spec["families"] = {
        "linear": {"kind": "linear"},
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16, "precision": "float32"},
        "bert": tiny.family(encoder(), pooling="mean", fitted_head=True),
    }
    as_projects, idle, start = [], [], mlflow.projects.run

    def started(*args, run_id, **options):
        insort(as_projects, workspace.store.get(run_id).info.run_name)
        finished = start(*args, run_id=run_id, **options)
        idle.append(len(workers()))
        return finished

    monkeypatch.setattr(mlflow.projects, "run", started)
    assert workspace.study("run", "--time", "2h", "--out", "out") == 0
    task = results("out")
    assert (task["chosen"], task["folds"], task["rows"]["dev"]) == ("all/weighted", 2, 120)
    assert as_projects == ["mood bert #0 fold 0", "mood bert #0 fold 1"]
    assert max(idle) <= 1  # the other core's. Its own would hold a frozen encoder's memory for nothing

    clock, curves = task["clock"], task["learning"]
    assert (clock["limit"], clock["undone"]) == ("2h", [])
    assert clock["steps"][0]["family"] == "linear" and len(clock["steps"]) == 3
    assert clock["steps"][-1]["dev"]["value"] == pytest.approx(
        task["systems"]["all/weighted"]["dev"]["weighted_f1"]
    )
    assert list(curves) == ["linear", "frozen"] and curves["frozen"]["rows"] == [8, 15, 30, 60]
    assert curves["linear"]["dev"][0]["value"] < curves["linear"]["dev"][-1]["value"] > 0.7
    assert "120 posts, each predicted out of fold" in Path("out/report.html").read_text()
    assert workspace.results("--set", "time=2h")["clock"] == clock

    assert "time:" not in Path("out/plan.yaml").read_text()
    assert workspace.study("export", "--set", "time=2h", "--out", "model") == 0
    answers = load("model/mood").predict(TEST_POSTS)
    assert list(answers) == [
        line.split(",")[1] for line in Path("out/predictions/mood.csv").read_text().split()[1:]
    ]
    assert workspace.study("export", "--set", "time=2h", "--int8", "--alias", "int8") == 0
    assert "int8" in capsys.readouterr().err
    assert (load("models:/tiny-mood@int8").predict(TEST_POSTS) == answers).mean() > 0.9

    for run in workspace.members():
        workspace.store.client.delete_run(run.info.run_id)
    capsys.readouterr()
    assert (
        status(
            "run",
            "out/plan.yaml",
            "--out",
            "again",
            "--set",
            "launcher.kind=processes",
            "--set",
            "export=null",
        )
        == 0
    )
    assert "bag: 6 trained" in capsys.readouterr().err
    assert results("again")["systems"] == task["systems"]


@pytest.mark.parametrize("form", [[], ["--onnx"]])
def test_a_family_with_fewer_folds_answers_each_row_unseen_and_is_served(workspace, encoder, capsys, form):
    rng = random.Random(0)
    tiny.write_table(Path("noise.csv"), [(text, rng.choice("ab")) for text, _ in tiny.posts(120)])
    halves = tiny.family(encoder(), folds=2, members=2, precision="float32")
    workspace.spec["tasks"]["mood"] = {"train": "noise.csv", "folds": 4}
    workspace.spec["families"] = {"linear": {"kind": "linear"}, "bert": halves}
    assert workspace.study("run", "--out", "out") == 0
    answered = {}
    for run in workspace.members():
        ids = read_arrays(workspace.store, run, Artifact.PREDICTIONS, ["dev_ids"])["dev_ids"]
        answered[run.info.run_name.removeprefix("mood ")] = set(ids)
    assert len(answered) == 8 and len(answered["bert #0 fold 0"] | answered["bert #0 fold 1"]) == 120
    assert answered["bert #1 fold 1"] == answered["linear #0 fold 1"] | answered["linear #0 fold 3"]
    assert results("out")["families"]["bert"]["title"].endswith("(2 folds)")
    assert workspace.study("export", "--system", "bert/soft", "--out", "model", *form) == 0
    printed = capsys.readouterr()
    assert "On 8 dev posts, the model's probabilities are within" in printed.out + printed.err
    assert set(load("model/mood").predict(TEST_POSTS)) <= {"a", "b"}


def noisy_posts(count):
    """With random labels, and enough shared words for tf-idf to learn each post by heart."""
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklmnprst", k=6)) for _ in range(2 * count)]
    return [(" ".join(rng.sample(words, 8)), rng.choice("ab")) for _ in range(count)]


def test_folds_score_a_member_that_is_served_as_one_model_of_all_the_rows(workspace, encoder, capsys):
    rng = random.Random(0)
    tiny.write_table(Path("noise.csv"), noise := noisy_posts(120))
    tiny.write_table(Path("test.csv"), [(post, rng.choice("ab")) for post in TEST_POSTS])
    workspace.spec["tasks"]["mood"] = {"train": "noise.csv", "test": "test.csv", "folds": 4}
    workspace.spec["families"] = {
        "linear": {"kind": "linear", "serve": "refit", "c": 1000},
        "bert": tiny.family(encoder(), folds=2, members=2, precision="float32", serve="refit"),
    }
    workspace.spec["combiners"] = ["family"]
    assert workspace.study("run", "--out", "out") == 0
    kept = {run.info.run_name: run.data.tags["study.keeps"] for run in workspace.members()}
    assert len(kept) == 11
    assert {name for name in kept if kept[name]} == {"mood linear #0", "mood bert #0", "mood bert #1"}
    assert results("out")["systems"]["linear"]["dev"]["macro_f1"] < 0.65

    assert workspace.study("export", "--system", "bert/soft", "--out", "model") == 0
    assert "On 8 test posts, the model's probabilities are within" in capsys.readouterr().err
    assert Manifest.read(next(Path("model").rglob("ensemble.json")).parent).members == {"bert": [0, 1]}
    assert workspace.study("export", "--system", "linear", "--out", "linear") == 0
    assert list(load("linear/mood").predict([post for post, _ in noise])) == [label for _, label in noise]

    # With no test posts the out-of-fold models are reused, and the served models' weights are too.
    del workspace.spec["tasks"]["mood"]["test"]
    capsys.readouterr()
    assert workspace.study("run") == 0
    assert "bag: 3 trained, 8 reused" in capsys.readouterr().err
    assert sum("study.twin" in run.data.tags for run in workspace.members()) == 3
    assert workspace.study("export", "--system", "all/family", "--onnx") == 0


def test_a_dev_file_scores_the_served_model_itself(workspace):
    workspace.spec["tasks"]["mood"]["folds"] = 4
    workspace.spec["families"] = {"linear": {"kind": "linear", "serve": "refit"}}
    assert workspace.study("run", "--out", "out") == 0
    assert len(workspace.members()) == 1 and results("out")["rows"]["dev"] == 60


def test_a_family_s_folds_must_divide_the_task_s(workspace, encoder, capsys):
    workspace.spec["families"] = {"bert": tiny.family(encoder(), folds=2)}
    for folds in ("null", "5"):
        assert workspace.study("run", "--set", f"tasks.mood.folds={folds}") == 2
        assert "a multiple of 2" in capsys.readouterr().err


def test_out_of_fold_answers_cannot_learn_labels_that_are_noise():
    pairs = noisy_posts(150) * 2
    with pytest.MonkeyPatch.context() as patch:
        tiny.use_in_recipe(patch, "no/such")
        model = EnsembleClassifier(time="1h", workers=1).fit(*zip(*pairs, strict=True))
    task = model.results_["tasks"]["posts"]
    assert (task["metric"], task["rows"]["dev"], list(task["families"])) == ("macro_f1", 300, ["linear"])
    assert task["systems"]["linear"]["dev"]["macro_f1"] < 0.62
    assert np.mean(model.predict([text for text, _ in pairs]) == [label for _, label in pairs]) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--time", "1s"], "too short for even"),
        (["--time", "90"], "such as 90s"),
        (["--time", "1h", "--set", "refit=true"], "`refit` can't go with it"),
        (["--set", "tasks.mood.folds=3", "--set", "refit=true"], "Remove it, or `folds`"),
    ],
)
def test_what_cannot_be_planned_is_refused(workspace, capsys, options, message):
    assert workspace.study("run", *options) == 2
    assert message in capsys.readouterr().err
    assert workspace.store.find(status=None) == []
