"""Every release opens what earlier ones wrote. `fixtures/make.py` says how those files were made."""

import json
import re
import tarfile
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

from tests.workspace import status

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("format-*.tar.xz"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def _unpacked(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def scores(folder):
    task = json.loads(Path(folder, "results.json").read_text())["tasks"]["mood"]
    assert task["missing"] == []
    return task["chosen"], {
        (name, split): system[split]["macro_f1"]
        for name, system in task["systems"].items()
        for split in ("dev", "test")
        if system[split]
    }


def members(folder):
    families = json.loads(Path(folder, "results.json").read_text())["tasks"]["mood"]["families"]
    return {
        name: [(each["run_id"], each["dev"]) for each in family["members"]]
        for name, family in families.items()
    }


@pytest.mark.usefixtures("_unpacked")
def test_an_earlier_store_is_whole_and_needs_no_training(capsys):
    assert status("run", "spec.yaml", "--out", "again") == 0
    printed = capsys.readouterr().err
    assert set(re.findall(r"(\d+) (?:trained|fitted)", printed)) == {"0"}
    assert "search 1/" not in printed
    (chosen, found), (was_chosen, expected) = scores("again"), scores("written")
    assert (chosen, found.keys()) == (was_chosen, expected.keys())
    assert members("again") == members("written")
    if '"discount"' not in next(Path("model").rglob("system.json")).read_text():  # which none gets now
        assert found == pytest.approx(expected)
    system = "joint" if ("joint", "dev") in found else "frozen"
    assert status("export", "spec.yaml", "--system", system, "--out", "new") == status("status") == 0
    assert not any('": "/' in header.read_text() for header in Path("new").rglob("member.json"))


@pytest.mark.usefixtures("_unpacked")
def test_an_earlier_model_gives_the_same_answers(monkeypatch):
    mlflow.set_tracking_uri("sqlite:///elsewhere.db")  # as an earlier study in this process would leave it
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    expected = pd.read_json("written/answers.jsonl", lines=True)
    if "shrink" in Path("spec.yaml").read_text():  # another processor may round to another int8 code
        for model in ("model/mood", "models:/fixture-mood@champion"):
            assert status("predict", model, "posts.csv", "-o", "answers.jsonl") == 0
            found = pd.read_json("answers.jsonl", lines=True)
            pd.testing.assert_frame_equal(found.filter(like="p_"), expected.filter(like="p_"), atol=0.02)
            assert (found["predicted_label"] == expected["predicted_label"]).mean() > 0.97
        return
    light = ["models:/fixture-mood@light"] * ("parent" in expected)
    for model in ("model/mood", "models:/fixture-mood@champion", *light):
        assert status("predict", model, "posts.csv", "-o", "answers.jsonl") == 0
        pd.testing.assert_frame_equal(pd.read_json("answers.jsonl", lines=True), expected, atol=1e-4)
    if "frozen_layers" in Path("spec.yaml").read_text():  # these fixtures have an int8 model too
        assert status("predict", "models:/fixture-mood@int8", "posts.csv", "-o", "int8.jsonl") == 0
        found = pd.read_json("int8.jsonl", lines=True)
        pd.testing.assert_frame_equal(found.filter(like="p_"), expected.filter(like="p_"), atol=0.05)
    answers = mlflow.pyfunc.load_model("model/mood").predict(expected.filter(["parent", "text"]))
    assert list(answers["label"]) == list(expected["predicted_label"])


def test_there_is_a_fixture_and_they_stay_small():
    assert 0 < max(path.stat().st_size for path in FIXTURES) < 600_000
