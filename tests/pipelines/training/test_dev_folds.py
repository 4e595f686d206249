"""A dev of only some folds."""

from pathlib import Path

import pandas as pd
import pytest

from study import load
from study.store.format import Artifact
from study.store.records import read_arrays
from tests import tiny


@pytest.fixture
def space(workspace, encoder):
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", "folds": 4, "dev_folds": 1}
    workspace.spec["families"] = {
        "linear": {"kind": "linear", "serve": "refit"},
        "bert": tiny.family(encoder(), pooling="mean"),
    }
    workspace.spec |= {"combiners": ["weighted"], "passages": {"harmless": "calm"}}
    return workspace


def arrays(workspace, name, *splits):
    [run] = [run for run in workspace.members() if run.info.run_name == f"mood {name}"][-1:]
    return read_arrays(workspace.store, run, Artifact.PREDICTIONS, splits)


@pytest.mark.parametrize("dev_folds", [1, 2, 4])
def test_a_fine_tune_needs_one_model_for_each_fold_of_dev_and_no_more(space, capsys, dev_folds):
    space.spec["tasks"]["mood"]["dev_folds"] = dev_folds
    assert space.study("run") == 0
    names = {run.info.run_name.removeprefix("mood ") for run in space.members()}
    assert names == {"linear #0"} | {
        f"{family} #0 fold {fold}" for family in ("linear", "bert") for fold in range(dev_folds)
    }
    task = space.results()
    assert task["rows"]["dev"] == pytest.approx(30 * dev_folds, abs=5)
    assert task["systems"]["linear"]["dev"]["macro_f1"] > 0.6 and task["missing"] == []
    assert space.study("export", "--system", "bert", "--onnx") == 0
    assert "On 8 test posts, the model's probabilities are within" in capsys.readouterr().err


def test_with_one_fold_dev_is_answered_by_the_very_model_that_is_served(space):
    assert space.study("run") == space.study("export", "--system", "bert", "--out", "model") == 0
    found = arrays(space, "bert #0 fold 0", "dev", "dev_ids")
    posts = pd.read_csv("train.csv", index_col="id")["text"][found["dev_ids"]]
    assert load("model/mood").predict_proba(list(posts)) == pytest.approx(found["dev"], abs=1e-4)


def test_suspects_are_sought_among_all_the_rows(space):
    assert space.study("run") == space.study("suspects", "-o", "all.csv", "--rows", "1000") == 0
    assert len(Path("all.csv").read_text().splitlines()) > 100


def test_dev_cannot_have_more_folds_than_the_task(space, capsys):
    assert space.study("run", "--set", "tasks.mood.dev_folds=5") == 2
    assert "at least as many `folds`" in capsys.readouterr().err
