"""From a trained study to answers: export, predict, serve and distill, on one store that the tests share."""

import json
import shutil
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import mlflow.pyfunc
import numpy as np
import openpyxl
import pandas as pd
import pytest

from pipelines.shipped import resolve
from study.analysis.task import analyze_task
from study.data.tables.table import read_table
from study.ensembles import COMBINERS, STEPS
from study.export.bundles import bundle
from study.members.kinds import KINDS
from study.serving.ensemble import Ensemble
from study.store.evidence import gather
from study.store.tuning import load_plans
from tests import tiny
from tests.workspace import Workspace, free_port, server, status

COLUMNS = [f"p_{label}" for label in tiny.LABELS]
TEST_POSTS = [text for text, _ in tiny.posts(60, 2)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_database, encoder):
    space = Workspace(tmp_path_factory.mktemp("trained"), empty_database, encoder())
    space.spec["families"] = {
        "bert": tiny.family(encoder(), members=2, normalize="pum", epochs=6, patience=None),
        "lstm": {"kind": "lstm", "hidden": 8, "members": 2, "epochs": 3, "learning_rate": 0.03},
        "frozen": {"kind": "frozen", "encoder": encoder(), "max_length": 16, "precision": "float32"},
        **{kind: {"kind": kind} for kind in KINDS if kind not in ("transformer", "frozen", "lstm")},
        "fasttext": {"kind": "fasttext", "epochs": 50, "learning_rate": 1.0},
    }
    tiny.write_table(space.folder / "more.csv", tiny.posts(150, 7))
    space.spec["tasks"]["mood"]["unlabelled"] = "more.csv"
    space.spec |= {
        "combiners": [*COMBINERS, "+".join(["family", *STEPS])],
        "aggregations": {"joint": {"families": ["bert", "lstm"]}},
        "operating_point": {"review": 0.2},
        "distill": {"family": "bert"},
        "export": {"system": "all/family"},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(space.folder)
        assert space.study("run", "--out", "out") == space.study("export", "--out", "models") == 0
    [space.plan] = load_plans(space.store, resolve(space.write_spec()).spec)
    space.analysis = analyze_task(space.plan.spec, "mood", gather(space.store, space.plan))
    return space


@pytest.fixture
def model(trained):
    return trained.folder / "models/mood"


def test_every_system_gives_the_probabilities_that_the_analysis_computed(trained):
    systems = trained.analysis.systems
    assert {system.kind for system in systems.values()} == set(COMBINERS)
    assert {"joint", "student", "fasttext", "all/family+calibration+prior_shift"} <= set(systems)
    for name, system in systems.items():
        with bundle(trained.store, trained.plan, system, trained.analysis.pools[name]) as folder:
            answers = Ensemble(folder).predict(TEST_POSTS)
        np.testing.assert_allclose(
            answers[COLUMNS], trained.analysis.probabilities[name], atol=2e-5, err_msg=name
        )


def test_the_registered_model_is_whole_and_is_not_registered_twice(trained, model, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", trained.store.uri)
    client = trained.store.client
    assert {
        alias: str(number) for alias, number in client.get_registered_model("tiny-mood").aliases.items()
    } == {
        "student": "1",
        "champion": "2",
    }
    assert len(client.search_model_versions()) == 2
    logged = client.search_logged_models([trained.store.experiment_id])
    assert {each.name for each in logged} == {"tiny-mood student", "tiny-mood all family"}
    files = [file for file in model.rglob("*") if not file.is_dir()]
    assert not [file for file in files if file.is_symlink() or file.suffix in (".pkl", ".pt", ".pickle")]
    requirements = (model / "requirements.txt").read_text().split()
    assert all("==" in line and "+" not in line and "ensemble" not in line for line in requirements)
    assert {"torch", "fasttext-community", "transformers"} <= {
        line.partition("==")[0] for line in requirements
    }
    test_score = trained.analysis.results["systems"]["all/family"]["served"]["test"]["weighted_f1"]
    assert f"{test_score:.2%}" in (model / "MODEL_CARD.md").read_text()

    loaded = mlflow.pyfunc.load_model("models:/tiny-mood@champion")
    answers = loaded.predict(pd.DataFrame({"text": TEST_POSTS}))
    assert (
        list(answers)
        == loaded.metadata.get_output_schema().input_names()
        == ["label", *COLUMNS, "disagreement", "review", "truncated"]
    )
    np.testing.assert_allclose(answers[COLUMNS], trained.analysis.probabilities["all/family"], atol=2e-5)
    assert 0 < answers["review"].mean() < 0.5
    assert len(loaded.predict(loaded.input_example)) == 2


def test_the_student_learns_its_teacher_and_the_report_says_how_well(trained, monkeypatch):
    [run] = trained.members(stage="distill")
    assert run.data.metrics["steps"] == 6 * 11  # 90% of train and the unlabelled posts, in batches of 24
    results = trained.analysis.results
    found, probabilities = results["distillation"], trained.analysis.probabilities
    assert (probabilities["student"].argmax(1) == probabilities[found["teacher"]].argmax(1)).mean() > 0.8
    assert found["teacher"] == results["chosen"] != "student"
    single, student, teacher = (
        results["systems"][name]["dev"]["weighted_f1"]
        for name in ("bert/single", "student", found["teacher"])
    )
    assert (found["gains"]["dev"]["student"], found["gains"]["dev"]["teacher"]) == (
        student - single,
        teacher - single,
    )
    assert all(speed > 0 for speed in found["rows_per_second"].values())
    assert "posts a second" in (trained.folder / "out/report.html").read_text()
    monkeypatch.chdir(trained.folder)
    assert trained.study("distill") == 0
    assert len(trained.members(stage="distill")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--system", "nope"], "Its systems are: bert/soft"),
        (["--alias", "latest"], "no alias"),
        (["--out", "."], None),
    ],
)
def test_export_refuses_what_it_cannot_do(trained, monkeypatch, capsys, tmp_path, options, message):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", trained.store.uri)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mood").mkdir()
    (tmp_path / "mood/notes.txt").touch()
    assert trained.study("export", *options) == 2
    assert (message or "is not an exported model") in capsys.readouterr().err


def test_the_real_server_answers_from_the_models_own_files(trained, model, tmp_path):
    port, copy = free_port(), shutil.copytree(model, tmp_path / "model")
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        copy,
        "--env-manager",
        "local",
        "-p",
        port,
    ]

    def ask(body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/invocations", data, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request, timeout=60) as reply:
            return pd.DataFrame(json.load(reply)["predictions"])

    expected = trained.analysis.probabilities["all/family"]
    with server(command, port, cwd=tmp_path):
        assert ask({"dataframe_records": [{"text": "you awful fool"}]})["label"].tolist() == ["rude"]
        np.testing.assert_allclose(ask({"inputs": {"text": TEST_POSTS}})[COLUMNS], expected, atol=2e-5)
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda text: ask({"dataframe_records": [{"text": text}]}), TEST_POSTS[:16])
            np.testing.assert_allclose(pd.concat(replies)[COLUMNS], expected[:16], atol=2e-5)
        odd = ["तुम बहुत अच्छे हो lovely", ""]
        np.testing.assert_allclose(
            ask({"inputs": {"text": odd}})[COLUMNS],
            Ensemble(model / "artifacts/ensemble").predict(odd)[COLUMNS],
            atol=2e-5,
        )
        for body, words in [
            ({"dataframe_records": [{"body": "x"}]}, 'no column "text"'),
            (b"{not json", "JSON"),
        ]:
            with pytest.raises(urllib.error.HTTPError) as caught:
                ask(body)
            assert caught.value.code == 400
            assert words in json.load(caught.value)["message"]


POSTS = ["you fool", "", "=HYPERLINK(1) lovely", 'alas,\n"tears"', "NA", "soup " * 3000 + "\x07"]


def write_posts(path):
    table = pd.DataFrame({"id": ["007", "2", "-3", "@4", "5", "6"], "comment": POSTS, "label": "calm"})
    table.to_csv(path, index=False)
    return table


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_predict_keeps_the_users_rows_and_score_reads_them_back(model, tmp_path, capsys, monkeypatch, suffix):
    monkeypatch.setattr("pipelines.commands.answering.CHUNK", 4)
    table, target = write_posts(tmp_path / "posts.csv"), tmp_path / f"answers{suffix}"
    assert status("predict", model, tmp_path / "posts.csv", "-o", target) == 0
    written = read_table(target).reset_index(drop=True)
    if suffix == ".xlsx":
        assert {cell.data_type for row in openpyxl.load_workbook(target).active for cell in row} <= {
            "s",
            "n",
            "b",
            "inlineStr",
        }
    assert written[list(table)].to_dict("list") == table.to_dict("list")
    assert written["predicted_label"][[0, 2, 3]].tolist() == ["rude", "calm", "sad"]
    np.testing.assert_allclose(written.filter(like="predicted_p_").astype(float).sum(axis=1), 1)

    capsys.readouterr()
    assert status("score", tmp_path / "posts.csv", target, "--json") == 0
    recall = json.loads(capsys.readouterr().out)["classes"]["calm"]["recall"]
    assert recall == written["predicted_label"].eq("calm").mean() < 1


def test_predict_takes_a_registry_name_and_an_empty_table(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(trained.folder)
    (tmp_path / "none.csv").write_text("id,text\n")
    assert (
        status("predict", "models:/tiny-mood@student", tmp_path / "none.csv", "-o", tmp_path / "out.csv") == 0
    )
    assert list(read_table(tmp_path / "out.csv")) == [
        "id",
        "text",
        "label",
        *COLUMNS,
        "disagreement",
        "review",
        "truncated",
    ]
    assert status("predict", "models:/tiny-mood@nope", tmp_path / "none.csv", "-o", tmp_path / "out.csv") == 2


def test_predict_writes_whole_or_not_at_all(model, tmp_path, capsys):
    target = tmp_path / "answers.xlsx"
    target.write_text("earlier")
    pd.DataFrame({"text": ["fine", "x" * 40_000]}).to_csv(tmp_path / "posts.csv", index=False)
    assert status("predict", model, tmp_path / "posts.csv", "-o", target) == 2
    assert "Row 3" in capsys.readouterr().err
    assert target.read_text() == "earlier"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["answers.xlsx", "posts.csv"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["posts.csv", "-o", "posts.csv"], "Name a new file"),
        (["posts.csv", "-o", "out.txt"], ".csv, .tsv"),
        (["posts.csv", "-o", "out.csv", "--text", "body"], "--text comment"),
        (["posts.csv", "-o", "out.csv", "--encoding", "klingon"], "--encoding"),
        (["absent.csv", "-o", "out.csv"], "absent.csv"),
        (["posts.csv", "-o", "absent/out.csv"], "can't be written"),
    ],
)
def test_predict_explains_bad_input(model, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    write_posts(tmp_path / "posts.csv")
    assert status("predict", model, *words) == 2
    assert message in capsys.readouterr().err
