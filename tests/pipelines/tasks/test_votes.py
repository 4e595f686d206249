"""Votes and weights, from a table to the report and the model."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import EnsembleClassifier, load
from tests import tiny
from tests.workspace import status

RATERS = ["ann", "bo", "cy", "<di>"]


def voted(count, seed):
    """The last annotator is careless."""
    rng = random.Random(seed)
    rows = [
        [
            f"{text} {seed}x{n}",
            *(rng.choice(tiny.LABELS) if rng.random() < slip else label for slip in (0.2, 0.2, 0.2, 0.9)),
        ]
        for n, (text, label) in enumerate(tiny.posts(count, seed))
    ]
    return pd.DataFrame(rows, columns=["text", *RATERS]).assign(w=[1 + n % 2 for n in range(count)])


def majority(table):
    modes = table[RATERS].mode(axis=1)
    return modes[0][modes.notna().sum(axis=1).eq(1)]


@pytest.mark.parametrize("folds", [None, 2])
def test_a_study_on_votes(workspace, capsys, folds):
    test = voted(90, 1)
    voted(200, 0).to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    task = {"train": "train.csv", "test": "test.csv", "votes": RATERS, "weight": "w", "folds": folds}
    workspace.spec |= {"tasks": {"mood": task}, "metric": "macro_f1", "export": {}}
    workspace.spec["operating_point"] = {"label": "rude", "precision": 0.5}
    if not folds:
        workspace.spec |= {"distill": {"family": "linear"}, "aggregations": {"agg": {"families": ["bert"]}}}
        workspace.spec |= {"ablation": {"family": "bert", "members": 2, "arms": ["both"]}, "refit": True}
    assert workspace.study("check") == 0
    checked = " ".join(capsys.readouterr().out.split())
    assert "Krippendorff's alpha is 0." in checked and "<di> departs most" in checked

    assert workspace.study("run", "--out", "out") == 0
    results = json.loads((workspace.folder / "out/results.json").read_text())["tasks"]["mood"]
    truth, predicted = majority(test), pd.read_csv("out/predictions/mood.csv")["label"]
    scores = results["systems"][results["chosen"]]["served"]["test"]
    assert len(predicted) == 90 > len(truth) == scores["rows"] + scores["copies"]
    assert scores["all_rows"] == pytest.approx(f1_score(truth, predicted[truth.index], average="macro"))
    assert results["votes"]["test_ties"] == 90 - len(truth)
    kinds = results["votes"]["scores"]["test"]
    assert kinds["unanimous"]["accuracy"]["rows"] + kinds["contested"]["accuracy"]["rows"] == scores["rows"]
    page = (workspace.folder / "out/report.html").read_text()
    assert (
        "How far do the annotators agree?" in page
        and "&lt;di&gt; departs most" in page
        and "<di>" not in page
    )

    capsys.readouterr()
    assert status("evaluate", "models:/tiny-mood@champion", "test.csv", "--json") == 0
    assert f"{90 - len(truth)} posts whose votes tie" in capsys.readouterr().out
    assert (
        workspace.study(
            "suspects",
            "-o",
            "suspects.csv",
            "--set",
            "families.bert.encoder=" + workspace.spec["families"]["bert"]["encoder"],
        )
        == 0
    )
    assert set(pd.read_csv("suspects.csv")["text"]) <= set(
        voted(200, 0)["text"][majority(voted(200, 0)).index]
    )


def test_votes_on_several_labels_reach_a_checkpoint(workspace):
    rng, rows = random.Random(0), []
    for n in range(160):
        names = rng.sample(tiny.LABELS, rng.choice([1, 2]))
        text = " ".join([*(rng.choice(tiny.CUES[name]) for name in names), f"n{n}"])
        rows += [[text, by, json.dumps([name for name in names if rng.random() > 0.15])] for by in RATERS]
    pd.DataFrame(rows, columns=["text", "rater", "label"]).to_csv("train.csv", index=False)
    workspace.spec |= {"tasks": {"mood": {"train": "train.csv", "test_share": 0.3}}, "metric": "macro_f1"}
    workspace.spec["families"]["bert"] |= {"members": 1, "epochs": 15, "patience": None}
    assert workspace.study("run") == 0
    results = workspace.results()
    assert results["several_labels"] and results["votes"]["agreement"]["alpha"]["value"] > 0.6
    assert results["systems"]["linear"]["test"]["macro_f1"] > 0.9
    assert workspace.study("export", "--hf", "--out", "hf") == 0
    assert (
        json.loads((workspace.folder / "hf/mood/study_scores.json").read_text())["test"]["score"]["value"]
        > 0.8
    )


def test_the_estimator_takes_shares_and_weights(tmp_path):
    table = voted(150, 0)
    counts = pd.DataFrame({label: table[RATERS].eq(label).sum(axis=1) for label in reversed(tiny.LABELS)})
    model = EnsembleClassifier({"ngrams": {"kind": "linear"}}, shares=True, combiners=["soft"])
    model.fit(table["text"], counts)
    assert list(model.classes_) == list(counts)
    assert list(model.predict(["fool dolt", "alas tears"])) == ["rude", "sad"]
    assert model.results_["tasks"]["posts"]["votes"]["agreement"]["votes"] == 600
    truth = majority(table)
    assert (
        model.score(table["text"], counts / 4) == (model.predict(table["text"])[truth.index] == truth).mean()
    )
    model.save(tmp_path / "model")
    before = model.predict_proba(table["text"])
    np.testing.assert_allclose(load(tmp_path / "model").predict_proba(table["text"]), before)

    model.fit(table["text"], counts, sample_weight=np.where(counts["sad"] > 2, 20, 1))
    assert model.predict_proba(table["text"])[:, 0].mean() > before[:, 0].mean() + 0.05


@pytest.mark.parametrize(
    ("shares", "y", "weights", "message"),
    [
        (False, [[0.2, 0.8]] * 2, None, "shares=True"),
        (True, ["a", "b"], None, "a column for each class"),
        (True, [[0.9, 0.8]] * 2, None, "add up to 1.70"),
        (True, [[1, 2], [0, 0]], None, "no vote in 1 of its rows"),
        (False, ["a", "b"], [1, -1], "sample_weight must hold numbers"),
        (False, ["a", "b"], [1], "sample_weight has 1 rows"),
    ],
)
def test_the_estimator_names_bad_shares_and_weights(shares, y, weights, message):
    with pytest.raises(ValueError, match=message):
        EnsembleClassifier({"ngrams": {"kind": "linear"}}, shares=shares).fit(
            ["a b", "c d"], y, sample_weight=weights
        )
