"""Pairs, long posts and disguised words, through the whole product."""

import json
import random

import mlflow
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import EnsembleClassifier, load
from study.text.disguises import DISGUISES
from tests import tiny
from tests.workspace import status

MODEL = "models:/tiny-mood@champion"


def pairs(rows, seed, label):
    rng = random.Random(seed)
    cues = [rng.choices(["thanks", "fool"], k=2) for _ in range(rows)]
    texts = [[f"{cue} {rng.choice(tiny.FILLER)} {rng.choice(tiny.FILLER)}" for cue in pair] for pair in cues]
    return pd.DataFrame(texts, columns=["parent", "reply"]).assign(label=[label(*pair) for pair in cues])


def test_an_encoder_learns_a_label_that_neither_text_gives_away(workspace, encoder, capsys):
    def agrees(parent, reply):
        return "agrees" if parent == reply else "differs"

    for seed, (split, rows) in enumerate({"train": 400, "dev": 60, "test": 60}.items()):
        pairs(rows, seed, agrees).to_csv(f"{split}.csv", index=False)
    workspace.spec["tasks"]["mood"]["text"] = ["parent", "reply"]
    workspace.spec |= {"families": {"bert": tiny.family(encoder(), epochs=15, patience=None)}, "export": {}}
    assert workspace.study("run") == 0
    assert workspace.results()["systems"]["bert"]["test"]["macro_f1"] > 0.95

    test = pairs(60, 2, agrees)
    served = mlflow.pyfunc.load_model(MODEL)
    assert served.metadata.signature.inputs.input_names() == ["parent", "reply"]
    answers = served.predict(test[["reply", "parent"]])
    assert answers["label"].eq(test["label"]).mean() > 0.95

    test.set_axis(["before", "after", "gold"], axis=1).to_csv("other.csv", index=False)
    assert status("predict", MODEL, "other.csv", "-o", "out.csv") == 2
    assert "--text PARENT --text REPLY" in capsys.readouterr().err
    assert status("predict", MODEL, "other.csv", "-o", "out.csv", "--text", "before", "--text", "after") == 0
    assert list(pd.read_csv("out.csv")["label"]) == list(answers["label"])
    assert status("evaluate", MODEL, "test.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["scores"]["accuracy"]["value"] > 0.95


@pytest.mark.parametrize("family", [{"kind": "linear"}, {"kind": "svc"}, {"kind": "fasttext", "epochs": 50}])
def test_a_sparse_member_tells_the_two_texts_apart(family, tmp_path):
    def provoked(parent, reply):
        return parent == "thanks" and reply == "fool"

    train, test = pairs(300, 0, provoked), pairs(80, 1, provoked)
    model = EnsembleClassifier({"words": family}, text=["parent", "reply"], workers=1).fit(
        train, train["label"]
    )
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").score(test, test["label"]) > 0.95
    assert "fool" in model.explain(test[test["label"]][:1])[0]


@pytest.mark.parametrize("passages", [True, False])
def test_abuse_at_the_end_of_a_long_post_is_found_or_the_post_is_marked(workspace, encoder, passages):
    for seed, split in enumerate(("train", "dev", "test")):
        rng = random.Random(seed)
        posts = [(rng.choices(tiny.FILLER, k=rng.randint(8, 13)), rng.random() < 0.4) for _ in range(200)]
        rows = [  # the insult replaces a word, or a post's length would give its label away
            (" ".join(rng.sample(w[bad:] + ["fool"] * bad, len(w))), "rude" if bad else "ok")
            for w, bad in posts
        ]
        tiny.write_table(workspace.folder / f"{split}.csv", rows)
    families = {
        "bert": tiny.family(encoder(), epochs=8, patience=None),
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16},
        "linear": {"kind": "linear"},
    }
    blocks = {"passages": passages, "export": {"system": "all/family"}, "operating_point": {"review": 0.01}}
    workspace.spec |= {"families": families, "combiners": ["family"], **blocks}
    harmless = " ".join(random.Random(0).choices(tiny.FILLER, k=400))
    texts = ["you fool", harmless, f"{harmless} fool", f"fool {harmless}", " ".join([harmless] * 13)]
    tiny.write_table(workspace.folder / "test.csv", [(text, "ok") for text in texts])
    assert workspace.study("run", "--out", "out", "--set", "analysis.score_test=false") == 0

    assert status("predict", MODEL, "test.csv", "-o", "out.csv") == 0
    answers = pd.read_csv("out.csv")
    labels, cut = list(answers["predicted_label"]), answers["predicted_truncated"]
    assert list(cut) == [False, *[not passages] * 3, True]
    assert answers["predicted_review"][cut].all()
    assert labels[:3] == ["rude", "ok", "ok"]
    assert list(answers["predicted_review"][1:4]) == [not passages, True, True]


def doubtful_posts(count, seed):
    """Half are rude. Each word leans one way or the other, so a harmless post may well look rude."""
    rng, words = random.Random(seed), [f"{a}{b}{a}{b}" for a in "bcdfghjk" for b in "aeiou"]
    leanings = {"ok": range(60, 20, -1), "rude": range(21, 61)}
    labels = ["ok", "rude"] * (count // 2)
    return [(" ".join(rng.choices(words, leanings[label], k=16)), label) for label in labels]


def long_posts(rows, label, count):
    rng, texts = random.Random(0), [text for text, given in rows if given == label]
    return [" ".join(rng.sample(texts, 12)) for _ in range(count)]


@pytest.mark.parametrize("multilabel", [False, True])
def test_long_harmless_posts_are_flagged_no_more_than_short_ones_in_every_form(tmp_path, multilabel):
    (texts, labels), new = zip(*doubtful_posts(1000, 0), strict=True), doubtful_posts(1000, 1)
    y = pd.DataFrame({"rude": [0, 1] * 500, "vile": [0, 1, 0, 0] * 250})
    model = EnsembleClassifier({"linear": {"kind": "linear"}}, passages=True, workers=1)
    model.fit(list(texts), y if multilabel else list(labels))

    def flagged(posts):
        answers = model.predict(posts)
        return (answers.any(1) if multilabel else answers == "rude").mean()

    harmless, short = long_posts(new, "ok", 200), [text for text, label in new if label == "ok"]
    assert flagged(harmless) <= flagged(short) + 0.05
    assert flagged(long_posts(new, "rude", 20)) > 0.9
    for onnx in (False, True):
        model.save(tmp_path / "model", onnx=onnx)
        found = load(tmp_path / "model").predict_proba(harmless[:5])
        assert found == pytest.approx(model.predict_proba(harmless[:5]), abs=1e-4)


@pytest.mark.parametrize(
    ("split", "system", "blocks"),
    [
        ({"folds": 2}, "linear", {}),
        ({"dev_share": 0.4}, "linear/refit", {"refit": True}),
        ({"dev_share": 0.4}, "student", {"distill": {"family": "lstm"}}),
    ],
)
def test_long_test_posts_are_scored_as_the_served_model_answers_them(workspace, split, system, blocks):
    new = doubtful_posts(200, 1)
    test = [(text, label) for label in ("ok", "rude") for text in long_posts(new, label, 20)]
    tiny.write_table(workspace.folder / "train.csv", doubtful_posts(600, 0))
    tiny.write_table(workspace.folder / "test.csv", test)
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", **split}
    families = {"linear": {"kind": "linear"}}
    if "distill" in blocks:
        families["lstm"] = {"kind": "lstm", "hidden": 8, "dimensions": 8, "epochs": 20, "learning_rate": 0.02}
        families["lstm"] |= {"patience": None, "holdout": 0}
    export = {"system": system}
    workspace.spec |= {
        "families": families,
        "combiners": ["soft"],
        "passages": True,
        "export": export,
        **blocks,
    }
    assert workspace.study("run", "--out", "out") == 0
    assert status("predict", "models:/tiny-mood/1", "test.csv", "-o", "out.csv") == 0
    served = f1_score(
        [label for _, label in test], pd.read_csv("out.csv")["predicted_label"], average="macro"
    )
    results = workspace.results()
    assert results["systems"][system]["test"]["macro_f1"] == pytest.approx(served)
    assert served > 0.75


@pytest.mark.parametrize("folds", [None, 3])
def test_the_report_shows_what_undoing_disguises_is_worth(workspace, folds):
    if folds:
        workspace.spec["tasks"]["mood"] = {"train": "train.csv", "folds": folds}
    kept = {}
    for steps in ("none", "undisguise"):
        workspace.spec["families"] = {"linear": {"kind": "linear", "normalize": steps}}
        assert workspace.study("run") == 0
        kept[steps] = {
            each["disguise"]: each["unchanged"]["value"] for each in workspace.results()["disguises"]
        }
    assert list(kept["none"]) == list(DISGUISES)
    assert max(kept["none"]["spaced"], kept["none"]["decorated"]) < 0.8 < min(kept["undisguise"].values())
    assert "Does a disguise fool it?" in (workspace.folder / "out/report.html").read_text()
