"""The default export, and the limit on its size."""

import json
import random
import string
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

import study
from study.core.errors import StudyError
from study.core.files import bytes_in
from study.export import building
from study.serving.ensemble import Manifest
from study.serving.saved import ENSEMBLE
from tests import tiny
from tests.workspace import status

TEST_POSTS = [text for text, _ in tiny.posts(60, 2)]


@pytest.fixture
def shrunk(workspace, encoder):
    workspace.spec |= {"combiners": ["family+calibration"], "export": {"shrink": True}}
    workspace.spec["analysis"]["choose"] = "safest"
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", "folds": 2}
    workspace.spec["families"] = {
        "linear": {"kind": "linear", "most_characters": 14},  # or it would clearly beat the vote
        "bert": tiny.family(encoder(), pooling="mean", fitted_head=True, epochs=10),
    }
    return workspace


def exported(*options, space):
    """What the results say of the model, and its folder."""
    task = space.results(*options)
    assert space.study("export", "--out", "model", *options) == 0
    return task["shipping"]["systems"][task["shipping"]["picked"]], Path("model/mood")


def test_the_default_is_onnx_and_in_int8_and_what_is_said_of_it_is_true(shrunk, capsys, monkeypatch):
    assert shrunk.study("run") == 0
    assert " of memory, " in capsys.readouterr().out
    said, model = exported(space=shrunk)
    assert "(version 1)" in capsys.readouterr().out  # although it was timed again
    assert (said["onnx"], said["int8"], said["scored_in_int8"]) == (True, True, True)
    assert said["bytes"] == pytest.approx(bytes_in(model), abs=20_000)
    assert 0 < said["running"]["ms"] <= said["running"]["slow_ms"]
    assert 20e6 < said["running"]["memory"] < 300e6  # this process, which has torch, takes more
    assert "torch" not in (model / "requirements.txt").read_text()
    for page in (model / "MODEL_CARD.md", Path("out/report.html")):
        assert "of memory" in page.read_text() and "of 60 test posts change" in page.read_text()
    served = mlflow.pyfunc.load_model(model).predict(TEST_POSTS)
    assert list(served["label"]) == list(pd.read_csv("out/predictions/mood.csv")["label"])
    Path("new.txt").write_text("a post that it has never met\nand one more fool\n")
    assert status("evaluate", model, "test.csv") == status("next", model, "new.txt", "-o", "next.csv") == 0
    assert status("predict", model, "test.csv", "-o", "why.csv", "--explain") == 0

    monkeypatch.setattr(building, "MOST_COST", -1)
    said, model = exported(space=shrunk)
    assert (said["onnx"], said["int8"]) == (True, False)
    assert "test posts would change" in (model / "MODEL_CARD.md").read_text()

    assert shrunk.study("export", "--set", "export.onnx=false", "--out", "stock") == 0
    assert Manifest.read(Path("stock/mood") / ENSEMBLE).runtime == "native"


def test_what_onnx_cannot_hold_is_exported_as_it_is_with_the_reason(shrunk, encoder, capsys):
    shrunk.spec["families"] = {"xl": {"kind": "frozen", "encoder": encoder("xlnet"), "max_length": 16}}
    assert shrunk.study("run", "--out", "out") == 0
    assert "An ONNX model can't hold xl: its encoder is a xlnet" in Path(
        "out/report.html"
    ).read_text().replace("&#39;", "'")
    assert len(study.load("models:/tiny-mood@champion").predict(TEST_POSTS)) == 60


@pytest.mark.parametrize(
    ("architecture", "options", "runtime"),
    [
        ("bert", ["--int8"], "onnx"),
        ("bert", ["--set", "export.int8=true"], "onnx"),
        ("bert", ["--int8", "--set", "export.onnx=false"], "native"),
        ("xlnet", ["--int8"], "native"),
    ],
)
def test_int8_implies_onnx_where_that_covers_the_system(workspace, encoder, architecture, options, runtime):
    workspace.spec["families"] = {
        "one": {"kind": "frozen", "encoder": encoder(architecture), "max_length": 16}
    }
    assert workspace.study("bag") == 0
    assert workspace.study("export", "--system", "one", "--out", "model", *options) == 0
    assert Manifest.read(Path("model/mood") / ENSEMBLE).runtime == runtime
    assert "With int8 encoders" in Path("model/mood/MODEL_CARD.md").read_text()


def test_a_failed_build_is_an_error_that_loses_no_member(workspace, monkeypatch, capsys):
    def fail(*_):
        raise StudyError("The export failed its check.")

    workspace.spec |= {"families": {"linear": {"kind": "linear"}}, "export": {"shrink": True}}
    with monkeypatch.context() as patch:
        patch.setattr(building, "check_export", fail)
        assert workspace.study("run") == workspace.study("analyze") == 1
    assert "failed its check" in capsys.readouterr().err
    assert workspace.study("run") == 0
    assert "bag: 0 trained, 1 reused" in capsys.readouterr().err


@pytest.mark.parametrize("export", [{"shrink": True}, {"max_size": "100MB"}])
def test_a_store_without_weights_gets_its_report_and_no_model(workspace, monkeypatch, capsys, export):
    workspace.spec["families"] = {"linear": {"kind": "linear"}}
    assert workspace.study("bag", "--set", "keep_weights=false") == 0
    workspace.spec["export"] = export
    with monkeypatch.context() as patch:
        patch.setattr(building.Builder, "build", None)
        assert "shipping" not in workspace.results()
    assert workspace.study("export") == 2
    assert "has no weights" in capsys.readouterr().err


def test_a_limit_on_size_replaces_a_champion_that_is_over_it(workspace, capsys):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(20_000)]
    wide = [(f"{text} {' '.join(rng.sample(words, 200))}", y) for text, y in tiny.posts(400)]
    tiny.write_table(Path("train.csv"), wide)
    workspace.spec |= {"export": {}, "combiners": []}
    workspace.spec["families"] = {
        "whole": {"kind": "linear"},
        "start": {"kind": "linear", "most_characters": 14},
    }
    assert workspace.study("run", "--set", "export.system=whole") == 0
    assert workspace.study("run", "--set", "export.max_size=4MB", "--out", "out") == 0
    assert "It fits in export.max_size, which version 1 doesn't." in capsys.readouterr().out
    task = json.loads(Path("out/results.json").read_text())["tasks"]["mood"]
    assert (task["chosen"], task["choice"]["too_large"]) == ("start", ["whole"])
    assert workspace.study("export", "--set", "export.max_size=1MB") == 2
    assert "The smallest is start" in capsys.readouterr().err


def test_the_estimator_of_the_default_recipe_holds_the_onnx_model_that_it_saves(
    tmp_path, encoder, monkeypatch
):
    from study.recipe import default

    frozen = {"kind": "frozen", "encoder": encoder(), "max_length": 16}
    recipe = default.default_recipe
    monkeypatch.setattr(
        "study.plan.setup.default_recipe", lambda *facts: recipe(*facts) | {"families": {"frozen": frozen}}
    )
    model = study.EnsembleClassifier(time="1h", workers=1).fit(*zip(*tiny.posts(90), strict=True))
    [said] = model.results_["tasks"]["posts"]["shipping"]["systems"].values()
    assert [change["posts"] for change in said["int8_changes"]] == ["spliced"]
    model.save(tmp_path / "model")
    assert Manifest.read(tmp_path / "model" / ENSEMBLE).runtime == "onnx"
    assert (study.load(tmp_path / "model").predict_proba(TEST_POSTS) == model.predict_proba(TEST_POSTS)).all()
