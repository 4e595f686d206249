import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import joblib
import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import average_precision_score, check_scoring, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from study import EnsembleClassifier, load
from tests import tiny
from tests.workspace import status

LINEAR = {"ngrams": {"kind": "linear"}}
TEXTS, LABELS = map(list, zip(*tiny.posts(120), strict=True))
NEW = [text for text, _ in tiny.posts(60, 2)]
NUMBERS = [{"calm": 10, "rude": 2, "sad": -1}[label] for label in LABELS]  # which sort otherwise as text


@pytest.fixture(scope="module")
def fitted():
    return EnsembleClassifier(LINEAR).fit(TEXTS, NUMBERS)


def run_script(code, folder):
    (folder / "script.py").write_text(textwrap.dedent(code))
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    environment.pop("MLFLOW_DISABLE_TELEMETRY")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_labels_keep_their_type_and_probabilities_follow_the_classes(fitted):
    assert fitted.classes_.tolist() == [-1, 2, 10]
    answers = fitted.predict(["alas tears", "awful fool", "lovely thanks"])
    assert (answers.tolist(), answers.dtype.kind) == ([-1, 2, 10], "i")
    probabilities = fitted.predict_proba(NEW)
    assert (fitted.classes_[probabilities.argmax(1)] == fitted.predict(NEW)).all()
    assert log_loss(NUMBERS, fitted.predict_proba(TEXTS)) < 0.6
    assert fitted.predict_proba([]).shape == (0, 3)


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        np.array,
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: pd.Series(texts, range(len(texts), 0, -1), "category"),
        lambda texts: pd.DataFrame({"body": texts}),
    ],
)
def test_texts_come_in_any_usual_form(fitted, form):
    np.testing.assert_array_equal(fitted.predict_proba(form(NEW)), fitted.predict_proba(NEW))


def test_a_missing_text_is_an_empty_one(fitted):
    np.testing.assert_array_equal(
        fitted.predict_proba([None, np.nan, "x"]), fitted.predict_proba(["", "", "x"])
    )


def test_it_works_inside_scikit_learn(fitted, tmp_path):
    blank = clone(fitted)
    assert is_classifier(blank) and blank.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        blank.predict(NEW)
    pipeline = make_pipeline(FunctionTransformer(lambda table: table[["body"]]), blank)
    grid = {"ensembleclassifier__families": [{"ngrams": {"kind": "linear", "c": c}} for c in (1e-4, 4)]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, refit=False, error_score="raise")
    search.fit(pd.DataFrame({"n": 1, "body": TEXTS}), pd.Series(LABELS).eq("rude"))
    assert search.best_index_ == 1
    joblib.dump(fitted, tmp_path / "model.joblib")
    np.testing.assert_array_equal(joblib.load(tmp_path / "model.joblib").predict(NEW), fitted.predict(NEW))


def test_it_gives_the_commands_probabilities_results_and_runs(workspace, tmp_path):
    workspace.spec["tasks"]["mood"] = {"train": "train.csv"}
    workspace.spec |= {"seed": 3, "search": {"family": "bert", "trials": 2, "seeds": 1}, "export": {}}
    workspace.spec["launcher"] = {"kind": "inline", "threads": 2}
    del workspace.spec["analysis"]
    assert workspace.study("run", "--out", "out") == workspace.study("export", "--out", "model") == 0
    expected = json.loads(Path("out/results.json").read_text())["tasks"]["mood"]
    settings = {key: workspace.spec[key] for key in ("families", "search", "seed")}
    for tracking in (None, f"sqlite:///{tmp_path}/other/mlflow.db"):
        model = EnsembleClassifier(**settings, workers=1, tracking=tracking).fit(TEXTS, LABELS)
        np.testing.assert_allclose(model.predict_proba(NEW), load("model/mood").predict_proba(NEW), atol=1e-5)
        found = model.results_["tasks"]["posts"]
        assert (found.keys(), found["chosen"]) == (expected.keys() - {"promotion"}, expected["chosen"])
        assert found["systems"]["bert/soft"]["dev"] == expected["systems"]["bert/soft"]["dev"]
    assert list(load("models:/tiny-mood@champion").predict(NEW)) == list(model.predict(NEW))
    logged = type(workspace.store)("", tracking).find(status=None)
    assert sorted(
        run.info.run_name.removeprefix("posts ") for run in logged if "study.member_key" in run.data.tags
    ) == sorted(run.info.run_name.removeprefix("mood ") for run in workspace.members())
    assert model.report("report").read_text().count("<section") == Path("out/report.html").read_text().count(
        "<section"
    )
    assert json.loads(Path("report/results.json").read_text()) == model.results_


def test_a_saved_model_serves_load_the_command_and_mlflow(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted.save("model")
    load("model").save("model")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model"]
    again = load(tmp_path / "model")
    assert again.predict(NEW).tolist() == fitted.predict(NEW).tolist()
    expected = list(map(str, fitted.predict(NEW)))
    served = mlflow.pyfunc.load_model("model")
    assert list(served.predict(NEW)["label"]) == expected
    assert list(served.input_example) == ["text"]
    pd.DataFrame({"text": NEW}).to_csv("new.csv", index=False)
    assert status("predict", "model", "new.csv", "-o", "out.jsonl", "--device", "cpu") == 0
    assert list(pd.read_json("out.jsonl", lines=True, dtype=str)["label"]) == expected
    with pytest.raises(ValueError, match="is not an exported model"):
        fitted.save(tmp_path)


def test_groups_reach_fit_under_metadata_routing_and_stay_whole():
    groups, model = np.arange(120) // 4, EnsembleClassifier(LINEAR)
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            model, TEXTS, LABELS, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    for each in found["estimator"]:
        assert any("in whole groups" in note for note in each.results_["tasks"]["posts"]["notes"])


@pytest.mark.parametrize("form", [list, np.array, lambda texts: pd.Series(texts, dtype=object)])
def test_half_a_character_is_read_as_the_replacement_character(fitted, form):
    halves, replaced = form(["a\ud800 fool", "\ud83d\ude00"]), ["a\ufffd fool", "😀"]
    np.testing.assert_array_equal(fitted.predict_proba(halves), fitted.predict_proba(replaced))
    assert set(fitted.next(halves)["text"]) == set(replaced)
    assert len(fitted.evaluate(halves, [2, 10], slices={"own": halves})["slices"]["own"]) == 2


def test_a_class_that_looks_like_a_list_is_a_class(tmp_path):
    names = ["[1]", "[]", '["1"]']
    labels, texts = [names[tiny.LABELS.index(label)] for label in LABELS], ["a\ud800", *TEXTS[1:]]
    model = EnsembleClassifier(LINEAR).fit(texts, labels, groups=texts)
    cues = ["lovely thanks", "awful fool", "alas tears"]
    assert model.predict(cues).tolist() == names
    assert sorted(model.results_["tasks"]["posts"]["labels"]) == sorted(names)
    found = model.evaluate(cues, names, positive=names[0])
    assert (sorted(found["labels"]), found["scores"]["macro_f1"]["value"]) == (sorted(names), 1)
    assert set(model.next(NEW)["predicted_label"]) == set(names)
    assert set(model.suspects(texts, labels, rows=3)["suggested_label"]) <= set(names)
    model.save(tmp_path / "model")
    assert list(mlflow.pyfunc.load_model(tmp_path / "model").predict(cues)["label"]) == names


def test_scorers_take_two_label_columns_for_two_labels(fitted):
    y = pd.DataFrame({1: [label == "rude" for label in LABELS], 2: [label != "sad" for label in LABELS]})
    model = EnsembleClassifier(LINEAR).fit(TEXTS, y)
    scores = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
    expected = {name: score(y, model.predict_proba(TEXTS)) for name, score in scores.items()}
    assert check_scoring(model, list(scores))(model, TEXTS, y) == pytest.approx(expected)
    assert not hasattr(fitted, "decision_function")


def test_a_loaded_model_of_pairs_knows_its_columns(tmp_path):
    table = pd.DataFrame({"parent": "my garden", "reply": TEXTS})
    EnsembleClassifier(LINEAR, text=["parent", "reply"]).fit(table, LABELS).save(tmp_path / "model")
    assert clone(load(tmp_path / "model")).text == ["parent", "reply"]


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        (
            {"families": {"a": {"kind": "linear", "cc": 1}}},
            {},
            'families.a.cc: unknown key. Did you mean "c"',
        ),
        ({"families": ["linear"]}, {}, "families: Input should be a valid dict"),
        ({"metric": "auc"}, {}, "metric: Input should be 'weighted_f1', 'macro_f1' or"),
        ({"workers": 0}, {}, ": workers: Input should be greater"),
        ({"device": "cuda:7"}, {}, '^device: there is no "cuda:7"'),
        ({"tracking": True}, {}, "tracking must be"),
        ({}, {"X": "one post"}, "X must be a list"),
        ({}, {"X": pd.DataFrame({"a": TEXTS, "b": TEXTS})}, "X has 2 columns"),
        ({}, {"X": np.zeros(120)}, "Pass the raw texts"),
        ({}, {"y": LABELS[1:]}, "y has 119 rows, but X has 120"),
        ({}, {"y": [None, *LABELS[1:]]}, "y has no label in 1 of its rows, the first at position 0"),
        ({}, {"y": [1, *LABELS[1:]]}, "y mixes types"),
        ({}, {"y": np.linspace(0, 1, 120)}, "look like scores"),
        ({}, {"y": ["calm"] * 120}, "one"),
        ({}, {"y": ["a\ud800", *LABELS[1:]]}, "half a character"),
        ({}, {"groups": [1, 2]}, "groups has 2 rows"),
    ],
)
def test_a_mistake_names_the_parameter(parameters, arguments, message):
    with pytest.raises(ValueError, match=message):
        EnsembleClassifier(**{"families": LINEAR} | parameters).fit(**{"X": TEXTS, "y": LABELS} | arguments)


def test_importing_the_package_loads_no_library(tmp_path):
    code = "import sys, study; print(*{'torch', 'mlflow', 'numpy'} & set(sys.modules))"
    assert run_script(code, tmp_path) == "\n"


def test_a_script_needs_no_guard_and_its_process_stays_as_it_was(
    encoder, tmp_path, tmp_path_factory, empty_database
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for name in ("own", "ours"):
        (elsewhere / f"{name}.db").write_bytes(empty_database.read_bytes())
    printed = run_script(
        f"""
        import logging, os, random, signal, sys, threading
        import numpy as np, torch
        from study import EnsembleClassifier, load
        from study.members.neural import heap

        def state():
            return (
                dict(os.environ), random.getstate(), np.random.get_state()[1].tolist(), list(sys.path),
                torch.get_rng_state().tolist(), torch.get_num_threads(), signal.getsignal(signal.SIGTERM),
                logging.root.level, list(logging.root.handlers), heap._owned,
            )

        print("once")
        os.environ["MLFLOW_RUN_ID"] = "not-ours"
        before = state()
        model = EnsembleClassifier({{"bert": {tiny.family(encoder())!r}}}).fit({TEXTS!r}, {LABELS!r})
        model.predict(["you fool"])
        assert state() == before and "mlflow" not in sys.modules
        assert len([each for each in threading.enumerate() if "tqdm" not in repr(type(each))]) == 1

        del os.environ["MLFLOW_RUN_ID"]
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        import mlflow

        mlflow.set_tracking_uri("sqlite:///{elsewhere}/own.db")
        with mlflow.start_run() as run:
            before = state()
            model.save("{elsewhere}/model")
            load("{elsewhere}/model").predict(["you fool"])
            tracked = EnsembleClassifier({LINEAR!r}, tracking="sqlite:///{elsewhere}/ours.db")
            tracked.fit({TEXTS!r}, {LABELS!r})
            assert state() == before and mlflow.active_run().info.run_id == run.info.run_id
            assert mlflow.get_tracking_uri().endswith("own.db") and len(mlflow.search_runs()) == 1
        """,
        tmp_path,
    )
    assert printed == "once\n"
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


@pytest.mark.usefixtures("real_data")
def test_cross_validation_on_real_posts(encoder):
    table = pd.read_csv(Path(os.environ["STUDY_DATA_DIR"], "suite/ethos/train.csv"))
    model = EnsembleClassifier(LINEAR | {"bert": tiny.family(encoder(), epochs=1)}, metric="macro_f1")
    scores = cross_val_score(
        model, table["text"], table["label"], cv=2, scoring="f1_macro", error_score="raise"
    )
    assert scores.min() > 0.55
