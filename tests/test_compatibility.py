"""Every release opens what earlier ones wrote. `fixtures/make.py` says how those files were made."""

import json
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

import mlflow.pyfunc
import pandas as pd
import pytest

from tests.workspace import status

FOLDER = Path(__file__).parent / "fixtures"


class Expected(NamedTuple):
    system: str = "frozen"  # one to export again
    same_scores: bool = True  # false if its system had a logit offset, which none gets now
    is_int8: bool = False  # whether its default model is
    exact_aliases: tuple[str, ...] = ()  # besides champion, those that give the recorded answers
    int8_alias: bool = True  # whether a float32 model has an int8 copy under that alias


FIXTURES = {
    "format-1": Expected("joint", int8_alias=False),
    "format-1-6af2658": Expected("joint"),
    "format-1-trunks": Expected("joint"),
    "format-2-folds": Expected(),
    "format-3-labels": Expected(exact_aliases=("light",)),
    "format-4-halves": Expected(),
    "format-5-long": Expected(same_scores=False),
    "format-6-judged": Expected(is_int8=True),
    "format-7-probed": Expected(is_int8=True, same_scores=False),
    "format-7-voted": Expected(),
    "format-8-checked": Expected(is_int8=True),
    "format-9-partial": Expected(is_int8=True),
    "format-10-ruled": Expected(),
}


@pytest.fixture(params=sorted(FOLDER.glob("format-*.tar.xz")), ids=lambda path: path.name)
def expected(request, tmp_path, monkeypatch):
    """Unpacks a fixture into the working folder, and gives what is expected of it."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return FIXTURES[request.param.name.removesuffix(".tar.xz")]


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


def test_an_earlier_store_is_whole_and_needs_no_training(expected, capsys):
    assert status("run", "spec.yaml", "--out", "again") == 0
    printed = capsys.readouterr().err
    assert set(re.findall(r"(\d+) (?:trained|fitted)", printed)) == {"0"}
    assert "search 1/" not in printed
    (chosen, found), (was_chosen, written) = scores("again"), scores("written")
    assert (chosen, found.keys()) == (was_chosen, written.keys())
    assert members("again") == members("written")
    if expected.same_scores:
        assert found == pytest.approx(written)
    assert status("export", "spec.yaml", "--system", expected.system, "--out", "new") == status("status") == 0
    assert not any('": "/' in header.read_text() for header in Path("new").rglob("member.json"))


def predicted(model):
    assert status("predict", model, "posts.csv", "-o", "answers.jsonl") == 0
    return pd.read_json("answers.jsonl", lines=True)


def assert_close(found, written, atol):
    pd.testing.assert_frame_equal(found.filter(like="p_"), written.filter(like="p_"), atol=atol)


def test_an_earlier_model_gives_the_same_answers(expected, monkeypatch):
    mlflow.set_tracking_uri("sqlite:///elsewhere.db")  # as an earlier study in this process would leave it
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    written = pd.read_json("written/answers.jsonl", lines=True)
    registered = [f"models:/fixture-mood@{alias}" for alias in ("champion", *expected.exact_aliases)]
    answers = list(map(predicted, ["model/mood", *registered]))
    if expected.is_int8:  # another processor may round to another int8 value
        for found in answers:
            assert_close(found, written, atol=0.02)
            assert (found["predicted_label"] == written["predicted_label"]).mean() > 0.97
        return
    for found in answers:
        pd.testing.assert_frame_equal(found, written, atol=1e-4)
    if expected.int8_alias:
        assert_close(predicted("models:/fixture-mood@int8"), written, atol=0.05)
    served = mlflow.pyfunc.load_model("model/mood").predict(written.filter(["parent", "text"]))
    assert list(served["label"]) == list(written["predicted_label"])


def test_there_is_a_fixture_and_they_stay_small():
    assert 0 < max(path.stat().st_size for path in FOLDER.glob("format-*.tar.xz")) < 600_000
