"""Unfamiliar posts, routing and drift, from a run to its served model."""

import json
import random
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import study
from study.data.identity import identity_rows
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from tests import tiny
from tests.conftest import forget_store
from tests.workspace import Workspace, status

PROBED = {"probes": ["novelty", "identity"], "serve": "refit"}
FOREIGN = [f"<b>Привет</b> {number} раз, как твои дела сегодня" for number in range(60)]


def distinct(count, seed, labels=tiny.LABELS):
    """No post is a near copy of another."""
    rng = random.Random(seed)
    pairs = [pair for pair in tiny.posts(10 * count, seed) if pair[1] in labels][:count]
    return [(" ".join([text, *rng.choices(tiny.FILLER, k=6)]), label) for text, label in pairs]


@pytest.fixture(scope="module")
def space(tmp_path_factory, empty_database, encoder):
    workspace = Workspace(folder := tmp_path_factory.mktemp("traffic"), empty_database, encoder())
    for seed, (split, rows) in enumerate({"train": 500, "test": 200}.items()):
        tiny.write_table(folder / f"{split}.csv", distinct(rows, seed))
    frozen = {"kind": "frozen", "encoder": encoder(), "max_length": 32, "precision": "float32"}
    workspace.spec |= {
        "tasks": {"mood": {"train": "train.csv", "test": "test.csv", "folds": 2}},
        "families": {"linear": {"kind": "linear"} | PROBED, "frozen": frozen | PROBED},
        "combiners": ["family+calibration"],
        "passages": {"harmless": "calm"},
        "operating_point": {"error": 0.2},
        "export": {"onnx": True},
    }
    workspace.spec["analysis"]["choose"] = "safest"
    forget_store()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert workspace.study("run", "--out", "out") == workspace.study("export", "--out", "model") == 0
    return workspace


@pytest.fixture
def model(space, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return space.folder / "model/mood"


def posts_file(texts):
    pd.DataFrame({"text": texts}).to_csv("posts.csv", index=False)
    return "posts.csv"


def test_the_served_model_does_what_the_report_says(space, model):
    task = json.loads((space.folder / "out/results.json").read_text())["tasks"]["mood"]
    rows = pd.read_csv(space.folder / "test.csv")
    assert task["systems"][task["chosen"]]["served"]["test"]["rows"] == len(rows)
    answers, said = mlflow.pyfunc.load_model(model).predict(rows[["text"]]), task["operating_point"]["test"]
    assert answers["unfamiliar"].sum() == task["unfamiliar"]["test"]["hits"] < 30
    assert 0 < (~answers["review"]).sum() == said["automatic"]["hits"]
    assert (~answers["review"] & answers["label"].ne(rows["label"])).sum() == said["error"]["hits"]

    sentences = identity_rows().query("harmless")
    flagged = Ensemble(model / ENSEMBLE).answers(list(sentences["text"]))["label"] != "calm"
    groups = task["identity"]["groups"].values()
    assert sum(each["flagged"]["rows"] for each in groups) == len(sentences)
    assert flagged.sum() == sum(each["flagged"]["hits"] for each in groups)
    page = (space.folder / "out/report.html").read_text()
    assert "How much can it decide alone?" in page and "Does naming a group" in page


def test_a_post_in_another_language_is_unfamiliar_and_goes_to_review(model):
    answers = study.load(model).answers(pd.Series(FOREIGN, range(100, 160)))
    assert answers["unfamiliar"].all() and answers["review"].all()
    assert list(answers.index) == list(range(100, 160))


def test_like_traffic_is_no_drift_and_predict_says_the_same(model, capsys):
    file = posts_file([text for text, _ in distinct(300, 7)])
    assert status("drift", model, file) == 0
    said = capsys.readouterr().out.splitlines()
    assert said[0].startswith("No change") and "no doubt about the promise of at most 20%" in said[3]
    assert status("predict", model, file, "-o", "answers.csv") == 0
    assert capsys.readouterr().err.splitlines()[-2:] == [" ".join(said[:2]), " ".join(said[2:4])]


def test_foreign_posts_are_drift_and_stay_text_on_its_page(model, capsys):
    texts = [text for text, _ in distinct(240, 7)] + FOREIGN
    assert status("drift", model, posts_file(texts), "--json", "--out", "page") == 3
    found = json.loads(capsys.readouterr().out)
    assert found["unfamiliar"]["has_risen"] and not found["promise"]["is_trusted"]
    assert all(texts[post["position"]] == post["text"] in FOREIGN for post in found["examples"])
    assert "&lt;b&gt;Привет" in (page := Path("page/drift.html").read_text()) and "<b>Привет" not in page
    from_python = study.load(model).drift(texts)
    assert all(from_python[key] == found[key] for key in found.keys() - {"model", "file"})


def test_a_label_that_grows_is_drift(model, capsys):
    assert status("drift", model, posts_file([text for text, _ in distinct(200, 7, ["sad"])])) == 3
    assert "have moved: “sad” is given to" in capsys.readouterr().out


def test_copies_and_blanks_are_no_evidence(model, capsys):
    Path("posts.jsonl").write_text('{"text": "you fool"}\n{"text": " ", "id": 1}\n' * 300)
    assert status("drift", model, "posts.jsonl") == 0
    assert "whether the traffic has changed: 1 distinct post in 600" in capsys.readouterr().out


def test_retweets_of_one_post_count_once(model, capsys):
    post = "Привет всем, вот это новость, вы только посмотрите что они опять сделали сегодня утром"
    retweets = [
        f"RT @user{number}: {post} {'wow' * (number % 3)} https://t.co/{number}" for number in range(150)
    ]
    texts = [text for text, _ in distinct(300, 7)]
    assert status("drift", model, posts_file(texts + retweets), "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert found["posts"] == len(texts) + 1
    assert sum("Привет" in each["text"] for each in found["examples"]) == 1


def test_evaluate_and_next_know_near_copies_of_the_training_posts(model, capsys):
    learnt = [pair for pair in distinct(500, 0) if len(pair[0].split()) > 14][:20]
    copies = [(f"RT @bob: {text} wow", label) for text, label in learnt]
    scores = []
    for rows in (distinct(60, 7), copies + distinct(60, 7), copies):
        assert status("evaluate", model, tiny.write_table(Path("gold.csv"), rows), "--json") == 0
        scores.append(json.loads(capsys.readouterr().out))
    assert [(each["rows"], each["trained_on"], each["left_out"]) for each in scores] == [
        (60, 0, 0),
        (60, 20, 20),
        (20, 20, 0),
    ]
    assert scores[0]["scores"] == scores[1]["scores"]
    assert (
        status("next", model, posts_file([text for text, _ in copies] + FOREIGN[:1]), "-o", "picks.csv") == 0
    )
    assert list(pd.read_csv("picks.csv")["text"]) == FOREIGN[:1]
    assert "Keep the columns predicted_label and uncertainty" in capsys.readouterr().err


def test_evaluate_expects_a_label_that_the_model_lacks_to_be_unfamiliar(model, capsys):
    known = [(text, label.upper()) for text, label in distinct(50, 7)]
    tiny.write_table(Path("gold.csv"), known + [(text, "russian") for text in FOREIGN])
    assert status("evaluate", model, "gold.csv", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["unfamiliar"]["labels"]) == (50, ["russian"])
    assert (found["unfamiliar"]["caught"]["hits"], found["routing"]["automatic"]["rows"]) == (60, 50)
    assert status("evaluate", model, "gold.csv") == 0
    assert "100.0% (60 of 60)" in capsys.readouterr().out
    tiny.write_table(Path("gold.csv"), [(text, f"is {label}") for text, label in known])
    assert status("evaluate", model, "gold.csv") == 2


def test_the_estimator_takes_an_operating_point_in_its_own_labels():
    texts, labels = zip(*distinct(600, 0, ["calm", "rude"]), strict=True)
    point = {"label": True, "precision": 0.7, "recall": 0.8}
    estimator = study.EnsembleClassifier(
        {"linear": {"kind": "linear", "probes": ["novelty"]}}, operating_point=point
    )
    answers = estimator.fit(texts, np.array(labels) == "rude").answers(["my soup is a fool", FOREIGN[0]])
    assert answers[["review", "unfamiliar"]].to_numpy().tolist() == [[False, False], [True, True]]
    assert answers["label"][0] is np.True_
    with pytest.raises(ValueError, match='there is no "spam"'):
        estimator.set_params(operating_point=point | {"label": "spam"}).fit(texts, labels)


def test_the_probes_readings_travel_in_packs(space, model, monkeypatch):
    monkeypatch.chdir(space.folder)
    assert status("pack", "spec.yaml", "-o", "packed") == 0
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    assert status("unpack", "spec.yaml", "packed") == status("analyze", "spec.yaml", "--out", "again") == 0
    there, here = (
        json.loads(Path(out, "results.json").read_text())["tasks"]["mood"] for out in ("out", "again")
    )
    assert all(there[key] == here[key] for key in ("unfamiliar", "identity", "operating_point"))
