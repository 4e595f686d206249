"""Several labels to a post, through the whole product."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from study import EnsembleClassifier, load
from tests import tiny
from tests.label_studio import exported
from tests.workspace import status


def table(rows, seed):
    """Each label has words of its own. A third of the posts have no label."""
    rng, records = random.Random(seed), []
    for number in range(rows):
        flags = {
            label: int(rng.random() < share)
            for label, share in zip(tiny.LABELS, (0.4, 0.3, 0.15), strict=True)
        }
        words = rng.choices(tiny.FILLER, k=4) + [rng.choice(tiny.CUES[name]) for name in flags if flags[name]]
        records.append({"id": f"{seed}-{number}", "text": " ".join(rng.sample(words, len(words))), **flags})
    return pd.DataFrame(records)


def joined(rows, mark=","):
    return [mark.join(label for label in tiny.LABELS if row[label]) for _, row in rows.iterrows()]


@pytest.fixture
def multilabel(workspace, encoder):
    for seed, (split, rows) in enumerate({"train": 240, "test": 90}.items()):
        table(rows, seed).to_csv(f"{split}.csv", index=False)
    task = {"train": "train.csv", "test": "test.csv", "labels": tiny.LABELS, "folds": 2}
    families = {
        "bert": tiny.family(encoder(), members=2, pooling="mean", fitted_head=True, holdout=0, patience=None),
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16, "precision": "float32"},
        "linear": {"kind": "linear"},
    }
    combiners = ["soft", "hard", "stacking", "greedy", "weighted", "family+prior_shift"]
    workspace.spec |= {"tasks": {"mood": task}, "families": families, "combiners": combiners, "export": {}}
    return workspace


def printed(capsys, *words):
    capsys.readouterr()
    assert status(*words, "--json") == 0
    return json.loads(capsys.readouterr().out)


def test_a_run_is_reported_exported_and_scored_as_scikit_learn_would(multilabel, capsys):
    multilabel.spec["operating_point"] = {"review": 0.1}
    assert multilabel.study("run", "--out", "out") == 0
    task = json.loads((multilabel.folder / "out/results.json").read_text())["tasks"]["mood"]
    assert (task["metric"], task["several_labels"], len(task["thresholds"])) == ("macro_f1", True, 3)
    assert min(system["test"]["macro_f1"] for name, system in task["systems"].items() if "all/" in name) > 0.8
    assert not any(member["collapsed"] for member in task["families"]["linear"]["members"])

    model, test = "models:/tiny-mood@champion", table(90, 1)
    assert status("predict", model, "test.csv", "-o", "answers.csv", "--explain") == 0
    answers = pd.read_csv("answers.csv", keep_default_na=False)
    probabilities = answers[[f"p_{label}" for label in tiny.LABELS]].to_numpy()
    given = pd.DataFrame(probabilities >= task["thresholds"], columns=tiny.LABELS)
    assert list(answers["label"]) == joined(given)
    assert list(answers["label"]) == list(
        pd.read_csv("out/predictions/mood.csv", keep_default_na=False)["label"]
    )
    assert set(answers["explanation"][answers["label"].eq("")]) == {""}

    evaluated = printed(capsys, "evaluate", model, "test.csv", "--against", model, "--out", "page")
    scored = printed(capsys, "score", "test.csv", "answers.csv")
    for average in ("macro", "micro"):
        expected = pytest.approx(metrics.f1_score(test[tiny.LABELS], given, average=average))
        assert task["systems"][task["chosen"]]["test"][f"{average}_f1"] == expected
        assert evaluated["scores"][f"{average}_f1"]["value"] == scored[f"{average}_f1"] == expected
    precisions = metrics.average_precision_score(test[tiny.LABELS], probabilities, average=None)
    for classes in (task["diagnosis"]["test"]["classes"], evaluated["classes"]):
        assert [each["average_precision"] for each in classes] == pytest.approx(list(precisions), abs=0.01)

    test.assign(label=joined(test, "|"))[["id", "text", "label"]].to_csv("cells.csv", index=False)
    assert printed(capsys, "evaluate", model, "cells.csv")["scores"] == evaluated["scores"]
    assert printed(capsys, "score", "cells.csv", "answers.csv") == scored

    table(50, 7)[["text"]].to_csv("new.csv", index=False)
    assert status("next", model, "new.csv", "-o", "picks.csv", "--rows", 5) == 0
    assert len(pd.read_csv("picks.csv")) == 5


def test_a_missing_label_is_a_suspect_and_a_collapsed_model_is_no_champion(multilabel, capsys):
    rows = table(240, 0)
    wrong = rows.index[rows["rude"].eq(1) & rows["calm"].eq(1)][0]
    rows.loc[wrong, "rude"] = 0
    rows.to_csv("train.csv", index=False)
    multilabel.spec |= {"families": {"linear": {"kind": "linear"}}, "combiners": []}
    assert multilabel.study("suspects", "-o", "suspects.csv", "--rows", 1) == 0
    [suspect] = pd.read_csv("suspects.csv").itertuples()
    assert suspect.id == rows["id"][wrong] and "calm,rude" in suspect.suggested_label

    assert multilabel.study("run") == 0
    assert multilabel.study("run", "--set", "families.linear.most_rows=10") == 0
    assert "@challenger" in capsys.readouterr().out


def test_a_search_an_ablation_a_student_and_a_threshold_work_on_several_labels(multilabel, encoder):
    del multilabel.spec["tasks"]["mood"]["folds"]
    multilabel.spec |= {
        "families": {"bert": tiny.family(encoder(), members=2, epochs=20, patience=None, pooling="mean")},
        "combiners": [],
        "search": {
            "family": "bert",
            "trials": 2,
            "seeds": 1,
            "space": {"max_length": None, "patience": None, "holdout": None, "epochs": [20, 21]},
        },
        "ablation": {"family": "bert", "members": 2, "arms": ["head", "neither"]},
        "distill": {"family": "bert"},
        "operating_point": {"label": "calm", "recall": 0.5},
    }
    assert multilabel.study("run") == 0
    task = multilabel.results()
    assert len(task["searches"]["bert"]["trials"]) == 2 and task["ablation"]["replicates"]["agree"]
    assert task["systems"]["student"]["test"]["micro_f1"] > 0.6
    assert task["operating_point"]["reached"]


def test_check_names_a_kind_that_cannot_learn_them(multilabel, capsys):
    multilabel.spec |= {"families": {"quick": {"kind": "fasttext"}}, "combiners": []}
    assert multilabel.study("check") == 2
    assert "families.quick: a fasttext member can't learn several labels" in capsys.readouterr().err


def test_the_estimator_takes_a_matrix(tmp_path):
    train, test = table(200, 0), table(60, 1)
    columns, families = tiny.LABELS[::-1], {"linear": {"kind": "linear"}}
    for y in (train[columns], train[columns].to_numpy()):
        model = EnsembleClassifier(families, workers=1).fit(train["text"], y)
        assert list(model.classes_) == list(getattr(y, "columns", range(3)))
        assert metrics.f1_score(test[columns], model.predict(test["text"]), average="macro") > 0.9
        assert model.predict_proba(test["text"]).shape == (60, 3)
    found = model.evaluate(test["text"], test[columns].to_numpy())
    assert found["scores"]["accuracy"]["value"] == model.score(test["text"], test[columns])
    assert all(set(labels) <= {0, 1, 2} for labels in model.next(test["text"], 5)["predicted_label"])
    assert model.suspects(train["text"], y, rows=1)["label"].map(type).tolist() == [list]

    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(test["text"]), model.predict(test["text"]))
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):
        model.fit(train["text"], [["a", "b"]] * 200)


def test_picks_and_suspects_go_to_label_studio_and_come_back(multilabel, capsys):
    multilabel.spec |= {"families": {"linear": {"kind": "linear"}}, "combiners": []}
    assert multilabel.study("run") == 0
    table(50, 7)[["text"]].to_csv("new.csv", index=False)
    for out in ("picks.csv", "picks.json"):
        assert status("next", "models:/tiny-mood@champion", "new.csv", "-o", out, "--rows", 5) == 0
    assert multilabel.study("suspects", "-o", "suspects.json", "--rows", 3) == 0
    for name, column in {"picks": "predicted_label", "suspects": "suggested_label"}.items():
        tasks = json.loads(Path(f"{name}.json").read_text())
        results = [task["predictions"][0]["result"] for task in tasks]
        answers = [result[0]["value"]["choices"] if result else [] for result in results]
        assert list(map(",".join, answers)) == [task["data"].get(column, "") for task in tasks]
        assert 'choice="multiple"' in Path(f"{name}.config.xml").read_text()
        Path(f"{name}_done.json").write_text(exported(tasks, answers))
    evaluated = printed(capsys, "evaluate", "models:/tiny-mood@champion", "picks_done.json")
    assert evaluated["scores"]["accuracy"]["value"] == 1

    multilabel.spec["tasks"]["mood"]["train"] = ["train.csv", "picks_done.json", "suspects_done.json"]
    notes = " ".join(printed(capsys, "check", multilabel.write_spec())["tasks"]["mood"]["notes"])
    assert "5 rows that a model picked" in notes and "The reviews of suspects replace" in notes
