"""What `predict` reads, with a model that is quick to train."""

import pandas as pd
import pytest

from study.data.tables.table import read_table
from tests.workspace import Workspace, status


@pytest.fixture(scope="module")
def model(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("linear")
    workspace = Workspace(folder, empty_database, "unused")
    workspace.spec["families"] = {"linear": {"kind": "linear"}}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        assert workspace.study("bag") == workspace.study("export", "--out", folder / "model") == 0
    return folder / "model/mood"


@pytest.fixture
def predict(model, tmp_path):
    def run(name, content, *options, target="out.jsonl"):
        if content is not None:
            (tmp_path / name).write_text(content)
        assert status("predict", model, tmp_path / name, "-o", tmp_path / target, *options) == 0
        return read_table(tmp_path / target).reset_index(drop=True)

    return run


def test_every_line_of_a_text_file_gets_the_answer_of_the_whole_post(predict):
    posts = ["thanks a lot", "well, you fool", '"alas" and tears']
    expected = predict("posts.csv", pd.DataFrame({"text": posts}).to_csv(index=False))
    assert list(expected["text"]) == posts
    pd.testing.assert_frame_equal(predict("posts.txt", "\n".join(posts)), expected)


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_predicting_its_own_output_gives_the_same_answers(predict, tmp_path, suffix):
    posts = ["@user you fool", "=1+1 lovely", "'@user' alas"]
    first = predict("posts.txt", "\n".join(posts), target=f"first{suffix}")
    assert "\n'@user you fool" in (tmp_path / f"first{suffix}").read_text()
    second = predict(f"first{suffix}", None)
    assert list(second["text"]) == posts
    assert (
        second.filter(like="predicted_p_").to_numpy().tolist()
        == first.filter(regex="^p_").to_numpy().tolist()
    )


def test_cells_in_unnamed_columns_reach_the_output_from_any_row(predict, monkeypatch, capsys):
    monkeypatch.setattr("pipelines.commands.answering.CHUNK", 100)
    answers = predict("posts.csv", "v1,v2,,,\n" + "ham,a lovely day,,,\n" * 250 + "spam,win a prize, now,,\n")
    assert list(answers["column 3"]) == [""] * 250 + [" now"]
    assert "in 1 row (252)" in capsys.readouterr().err


def test_a_column_named_by_a_number(predict, capsys):
    assert len(predict("posts.csv", "2023,2024\nyou fool,a lovely day\n", "--text", "2024")) == 1
    assert 'the column "2024"' in capsys.readouterr().err


def test_a_row_that_an_annotator_rejected_gets_an_answer_too(predict):
    answers = predict("posts.json", '[{"text": "you fool", "cats": {"a": 1}, "answer": "reject"}]')
    assert answers[["text", "cats", "label"]].to_numpy().tolist() == [["you fool", '{"a": 1}', "rude"]]
