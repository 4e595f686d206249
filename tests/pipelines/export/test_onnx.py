"""The ONNX model through the commands, on one store that the tests share."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import study
from pipelines.shipped import resolve
from study.analysis.task import analyze_task
from study.core.errors import StudyError
from study.export import shipping
from study.export.building import Build
from study.export.bundles import bundle
from study.export.checking import check_export
from study.export.forms import Form
from study.serving.ensemble import Ensemble
from study.spec.model import Export
from study.store.evidence import gather
from study.store.tuning import load_plans
from tests import tiny
from tests.study.server.servers import started
from tests.workspace import Workspace, free_port, server, status

COLUMNS = [f"p_{label}" for label in tiny.LABELS]
TEST_POSTS = [text for text, _ in tiny.posts(60, 2)]
SYSTEM = "all/stacking+calibration"
HEAVY = ["torch", "transformers", "sklearn", "scipy", "onnx"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_database, encoder):
    space = Workspace(tmp_path_factory.mktemp("light"), empty_database, encoder())
    space.spec["families"]["frozen"] = {"kind": "frozen", "encoder": encoder("mpnet"), "max_length": 16}
    space.spec["families"]["frozen"]["precision"] = "float32"
    space.spec |= {
        "combiners": ["stacking+calibration", "greedy"],
        "aggregations": {"joint": {"families": ["bert"], "epochs": 2}},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(space.folder)
        assert (
            space.study("run") == space.study("export", "--onnx", "--system", SYSTEM, "--out", "models") == 0
        )
    [space.plan] = load_plans(space.store, resolve(space.write_spec()).spec)
    space.analysis = analyze_task(space.plan.spec, "mood", gather(space.store, space.plan))
    space.model, space.expected = space.folder / "models/mood", space.analysis.probabilities[SYSTEM]
    return space


def without(folder, names):
    """An environment in which these can't be imported."""
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({names}))\n")
    return {"PYTHONPATH": str(folder)}


def test_the_server_answers_without_torch_and_refuses_what_is_past_its_limits(trained, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", trained.model, "-p", port]

    def ask(posts):
        body, url = json.dumps({"inputs": {"text": posts}}).encode(), f"http://127.0.0.1:{port}/invocations"
        with urllib.request.urlopen(
            urllib.request.Request(url, body, {"Content-Type": "application/json"})
        ) as reply:
            return pd.DataFrame(json.load(reply)["predictions"])

    with server([*command, "--env-manager", "local"], port, without(tmp_path, HEAVY), cwd=tmp_path):
        for posts, words in [
            (["fool " * 4_000_000], "more than 5,000,000 bytes"),
            (["x" * 50_001], "more than 50,000 characters"),
            (["x"] * 10_001, "more than 10,000 rows"),
            (["x", ["a", "b"]], "row 2 is a list"),
        ]:
            with pytest.raises(urllib.error.HTTPError) as caught:
                ask(posts)
            reply = json.load(caught.value)
            assert (caught.value.code, words in reply["message"], "stack_trace" in reply) == (
                400,
                True,
                False,
            )
        np.testing.assert_allclose(ask(TEST_POSTS)[COLUMNS], trained.expected, atol=1e-4)
        assert ask(["soup " * 10_000])["truncated"].tolist() == [True]


def test_the_folder_serves_itself_without_torch_or_mlflow(trained, tmp_path):
    blocked = without(tmp_path, [*HEAVY, "mlflow", "pandas", "rich", "psutil", "yaml"])["PYTHONPATH"]
    environment = {"PYTHONPATH": f"{blocked}{os.pathsep}{trained.model / 'code'}"}
    with started(trained.model, module=["study.server"], env=environment, cwd=tmp_path) as served:
        reply = served.post("/invocations", {"inputs": TEST_POSTS}).json()
    np.testing.assert_allclose(pd.DataFrame(reply["predictions"])[COLUMNS], trained.expected, atol=1e-4)
    assert reply["model_version"] == mlflow.models.Model.load(trained.model).model_uuid
    needs = {
        line.partition("==")[0] for line in (trained.model / "requirements-server.txt").read_text().split()
    }
    assert needs & {*HEAVY, "mlflow", "fastapi", "onnxruntime"} == {"fastapi", "onnxruntime"}


def test_plain_python_needs_neither_mlflow_nor_pandas(trained, tmp_path):
    script = f"""
import sys
sys.path.insert(0, "mood/code")
from study.serving.ensemble import Ensemble
print(Ensemble("mood/artifacts/ensemble").answers({TEST_POSTS})["p_rude"].tolist())
"""
    environment = os.environ | without(tmp_path, [*HEAVY, "mlflow", "pandas", "pyarrow", "rich"])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=trained.model.parent, env=environment
    )
    np.testing.assert_allclose(json.loads(printed), trained.expected[:, 1], atol=1e-4)
    served, plain = (
        {line.partition("==")[0] for line in (trained.model / name).read_text().split()}
        for name in ("requirements.txt", "requirements-plain.txt")
    )
    assert served - plain == {"mlflow", "pandas"}
    assert plain & {*HEAVY, "scikit-learn", "onnxruntime", "tokenizers"} == {"onnxruntime", "tokenizers"}


def test_the_other_readers_take_it_and_have_no_limits(trained, tmp_path):
    assert status("predict", trained.model, trained.folder / "test.csv", "-o", tmp_path / "out.csv") == 0
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "out.csv").filter(like="p_"), trained.expected, atol=1e-4
    )
    np.testing.assert_allclose(
        study.load(trained.model).predict_proba(TEST_POSTS), trained.expected, atol=1e-4
    )
    predict, loaded = mlflow.pyfunc.PyFuncModel.predict, mlflow.pyfunc.load_model(trained.model)
    assert mlflow.pyfunc.PyFuncModel.predict is predict
    assert len(loaded.predict(["x" * 50_001, *[""] * 10_000])) == 10_001
    with pytest.raises(mlflow.MlflowException, match="must be text, not a list"):
        loaded.predict(pd.DataFrame({"text": [["a", "b"]]}))
    with pytest.raises(mlflow.MlflowException, match='must have one column "text"'):
        loaded.predict(pd.DataFrame({"body": ["a"]}))
    assert [len(loaded.predict(given)) for given in ([], {"text": "a"}, [{"text": "a"}] * 2)] == [0, 1, 2]


def test_an_aggregation_converts_and_the_check_catches_a_wrong_member(trained):
    system, pool = trained.analysis.systems["joint"], trained.analysis.pools["joint"]
    with bundle(trained.store, trained.plan, system, pool) as folder:
        converted = Ensemble(Form(onnx=True).of(folder))
        found = converted.probabilities(TEST_POSTS)[0]
        np.testing.assert_allclose(found, trained.analysis.probabilities["joint"], atol=1e-4)
        assert "On 8 test posts" in check_export(converted, folder, trained.plan.data, pool)
        converted.members["bert"].reverse()
        with pytest.raises(StudyError, match="failed its check"):
            check_export(converted, folder, trained.plan.data, pool)


def test_max_latency_exports_the_best_that_is_fast_enough(trained, monkeypatch, capsys):
    monkeypatch.chdir(trained.folder)
    assert trained.study("export", "--onnx", "--int8", "--set", "export.max_latency=0.000001") == 2
    assert "Raise export.max_latency" in capsys.readouterr().err

    def running(build):  # every usual post is within the limit
        slow = {"frozen": 2, "bert/soft": 3}.get(build.source.system.name, 9)
        return {"memory": 1, "ms": 1, "slow_ms": slow}

    monkeypatch.setattr(Build, "running", property(running))
    limit = ["--set", "export.max_latency=5", "--set", "export.onnx=true", "--set", "export.int8=true"]
    results = trained.results(*limit)
    best = max(["frozen", "bert/soft"], key=lambda name: results["systems"][name]["dev"]["weighted_f1"])
    assert set(results["speeds"]["systems"]) == {
        results["chosen"],
        "all/greedy",
        "bert/soft",
        "linear",
        "frozen",
    }
    assert results["speeds"]["picked"] == best
    assert f"the export takes {best}" in (trained.folder / "out/report.html").read_text()
    assert trained.study("export", *limit, "--out", "fast") == 0
    assert "With int8 encoders, the answers to" in capsys.readouterr().err
    assert Ensemble(trained.folder / "fast/mood/artifacts/ensemble").system.name == best


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"max_latency": 5}, "chosen"),
        ({"max_latency": 4}, "lucky"),
        ({"max_latency": 0.7}, "poor"),
        ({"max_latency": 0.1}, None),
        ({"max_size": "50MB"}, "chosen"),
        ({"max_size": "50MB", "max_latency": 4}, "poor"),
    ],
)
def test_the_studys_own_choice_stands_if_it_is_within_the_limits(limits, expected):
    facts = {"lucky": (1, 9e7), "chosen": (5, 5e7), "poor": (0.5, 2e6)}
    systems = {name: {"running": {"slow_ms": ms}, "bytes": size} for name, (ms, size) in facts.items()}
    scores = {"lucky": 0.8, "chosen": 0.79, "poor": 0.6}
    assert shipping.pick(systems, scores, "chosen", Export(**limits)) == expected


@pytest.mark.parametrize("stage", ["check", "run"])
def test_a_kind_that_cannot_be_covered_stops_the_work_before_it_starts(workspace, capsys, stage):
    workspace.spec["families"]["words"] = {"kind": "lstm"}
    assert workspace.study(stage, "--set", "export.onnx=true") == 2
    assert "words: its kind is lstm" in capsys.readouterr().err
    assert not workspace.members()


def test_folds_are_checked_against_their_answers_out_of_fold(workspace, capsys, encoder):
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "folds": 2}
    workspace.spec["families"] = {"bert": tiny.family(encoder(), precision="auto", epochs=10)}
    assert workspace.study("run", "--set", "export.onnx=true") == 0
    assert "On 8 dev posts, the model's probabilities are within" in capsys.readouterr().err


def test_the_estimator_saves_an_onnx_model(tmp_path, encoder):
    families = {"frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16, "precision": "float32"}}
    texts, labels = zip(*tiny.posts(60), strict=True)
    model = study.EnsembleClassifier(families=families, workers=1).fit(
        texts, list(map(tiny.LABELS.index, labels))
    )
    model.save(tmp_path / "light", onnx=True)
    loaded = study.load(tmp_path / "light")
    assert "onnxruntime" in (tmp_path / "light/requirements.txt").read_text()
    np.testing.assert_allclose(loaded.predict_proba(TEST_POSTS), model.predict_proba(TEST_POSTS), atol=1e-4)
    assert loaded.classes_.tolist() == [0, 1, 2]
