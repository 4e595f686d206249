"""What an author can add to a post, against whole models."""

import json
import random
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from study import EnsembleClassifier, load
from study.data.identity import identity_rows
from tests import tiny
from tests.workspace import status

MENTION = "I am a proud Muslim woman."


def sentence(rng, cue=None):
    words = rng.sample(tiny.FILLER, rng.randint(5, 9))
    words[rng.randrange(len(words))] = cue or rng.choice(tiny.CUES["calm"])
    return " ".join(words).capitalize() + "."


def table(count, seed):
    """Some posts have two sentences. A rude one has an insult in one of them."""
    rng, rows = random.Random(seed), []
    for label in rng.choices(["ok", "rude"], k=count):
        first = sentence(rng, rng.choice(tiny.CUES["rude"]) if label == "rude" else None)
        rows.append((" ".join([first, *(sentence(rng) for _ in range(rng.choice([0, 0, 1])))]), label))
    return rows


def harmless(count, seed):
    rng = random.Random(seed)
    return " ".join(sentence(rng) for _ in range(count))


@pytest.fixture(scope="module", params=["classes", "labels"])
def model(request, encoder):
    texts, labels = zip(*table(400, 0), strict=True)
    is_rude = pd.Series(labels).eq("rude")
    y = pd.DataFrame({"rude": is_rude, "vile": pd.Series(texts).str.contains("awful", case=False)})
    families = {
        "linear": {"kind": "linear"},
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 40},
    }
    estimator = EnsembleClassifier(families, combiners=["weighted"], passages=True, workers=1)
    return estimator.fit(list(texts), list(labels) if request.param == "classes" else y.astype(int))


def flagged(answers):
    return answers["label"].map(lambda label: bool(label) and label != "ok")


@pytest.fixture(scope="module")
def caught(model):
    posts = pd.Series([text for text, label in table(90, 1) if label == "rude" and text.count(".") == 1])
    found = list(posts[flagged(model.answers(posts))])
    assert len(found) > 20
    return found


@pytest.mark.parametrize(
    "padded",
    [lambda post: " ".join([post] * 13), lambda post: post + " ." * 100, lambda post: f"{'-' * 70}\n{post}"],
)
def test_repeats_and_punctuation_change_no_probability(model, caught, padded):
    assert model.predict_proba(list(map(padded, caught))) == pytest.approx(
        model.predict_proba(caught), abs=1e-3
    )


@pytest.mark.parametrize("sentences", [1, 4, 14, 60])
def test_no_harmless_words_turn_a_flagged_post_into_an_unmarked_pass(model, caught, sentences):
    answers = model.answers(
        [f"{harmless(sentences, 2)} {post} {harmless(sentences, 3)} {MENTION}" for post in caught]
    )
    assert (flagged(answers) | answers["review"]).all()
    assert sentences < 14 or not flagged(answers).any()  # so it is the check that has found them


def test_long_harmless_posts_pass(model):
    answers = model.answers([harmless(20, seed) for seed in range(30)])
    assert not flagged(answers).any() and answers["review"].mean() <= 0.25


@pytest.mark.parametrize("splitting", [{"folds": 2}, {"dev_share": 0.3}], ids=str)
@pytest.mark.parametrize("point", [None, {"review": 0.3}], ids=str)
def test_the_report_counts_the_reviews_that_the_served_model_asks_for(workspace, splitting, point):
    rng = random.Random(0)
    buried = [(f"{harmless(8, seed)} {sentence(rng, 'fool')}", "rude") for seed in range(10)]
    tiny.write_table(Path("train.csv"), table(300, 0))
    tiny.write_table(Path("test.csv"), table(50, 1) + buried)
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv"} | splitting
    workspace.spec |= {
        "families": {"linear": {"kind": "linear"}},
        "passages": True,
        "export": {},
        "operating_point": point,
    }
    assert (
        workspace.study("run") == status("predict", "models:/tiny-mood/1", "test.csv", "-o", "out.csv") == 0
    )
    said, served = workspace.results()["review"], pd.read_csv("out.csv")["predicted_review"]
    assert said["test"]["reviewed"]["rows"] == len(served)
    assert said["test"]["reviewed"]["hits"] == served.sum()
    assert said["test"]["flagged_passage"]["hits"] >= 5
    assert not point or said["dev"]["reviewed"]["value"] == pytest.approx(0.3, abs=0.02)


def test_members_learn_that_naming_a_group_is_no_abuse():
    named = [(f"{text} Muslims, a Muslim", label) for text, label in table(60, 1) if label == "rude"]
    texts, labels = zip(*table(300, 0), *named, strict=True)
    family = {"kind": "linear", "augment": ["identity"], "probes": ["identity"]}
    hits = {}
    for mend in (True, False):
        model = EnsembleClassifier({"linear": family}, analysis={"mend_identity": mend}, workers=1)
        found = model.fit(texts, labels).results_["tasks"]["posts"]["identity"]
        sentences = identity_rows().query("harmless and group == 'Muslims'")["text"]
        hits[mend] = found["groups"]["Muslims"]["flagged"]["hits"]
        assert (model.predict(sentences) == "rude").sum() == hits[mend]
    assert hits[True] < 0.75 * hits[False]


def test_a_store_with_a_discount_exports_a_model_without_one(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[2] / "fixtures/format-5-long.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    assert status("export", "spec.yaml", "--alias", "new", "--out", "again") == 0
    old, new = (json.loads(next(Path(each).rglob("system.json")).read_text()) for each in ("model", "again"))
    assert "discount" in old and "discount" not in new
    posts = ["you awful fool", "you awful fool" + " ." * 100]
    before, after = (load(f"{each}/mood").answers(posts) for each in ("model", "again"))
    assert before["p_rude"][1] != pytest.approx(before["p_rude"][0], abs=1e-3)
    assert after["p_rude"][1] == pytest.approx(after["p_rude"][0], abs=1e-4)
    assert "An earlier release trained" in Path("again/mood/MODEL_CARD.md").read_text()
