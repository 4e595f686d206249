"""A dev of some folds, and fine-tunes that answer a fold and then learn it."""

from pathlib import Path

import pytest

from study.store.format import Artifact
from study.store.records import read_arrays
from tests import tiny


@pytest.fixture
def resuming(workspace, encoder):
    workspace.spec["tasks"]["mood"] = {"train": "train.csv", "test": "test.csv", "folds": 4, "dev_folds": 1}
    workspace.spec["families"] = {
        "linear": {"kind": "linear", "serve": "refit"},
        "bert": tiny.family(encoder(), pooling="mean", holdout=0, patience=None, serve="resume"),
    }
    workspace.spec |= {"combiners": ["weighted"], "passages": {"harmless": "calm"}}
    return workspace


def arrays(workspace, name, *splits):
    [run] = [run for run in workspace.members() if run.info.run_name == f"mood {name}"][-1:]
    return read_arrays(workspace.store, run, Artifact.PREDICTIONS, splits)


@pytest.mark.parametrize("dev_folds", [1, 2, 4])
def test_a_fine_tune_needs_one_model_for_each_fold_of_dev_and_no_more(resuming, capsys, dev_folds):
    resuming.spec["tasks"]["mood"]["dev_folds"] = dev_folds
    assert resuming.study("run") == 0
    names = {run.info.run_name.removeprefix("mood ") for run in resuming.members()}
    assert names == {"linear #0", "bert #0", "linear #0 fold 0"} | {
        f"{family} #0 fold {fold}" for family in ("linear", "bert") for fold in range(1, dev_folds)
    }
    ids = [list(arrays(resuming, name, "dev_ids")["dev_ids"]) for name in ("bert #0", "linear #0 fold 0")]
    task = resuming.results()
    assert ids[0] == ids[1] and task["rows"]["dev"] == pytest.approx(30 * dev_folds, abs=5)
    assert task["systems"]["linear"]["dev"]["macro_f1"] > 0.6 and task["missing"] == []
    assert resuming.study("export", "--system", "bert", "--onnx") == 0
    assert "On 8 test posts, the model's probabilities are within" in capsys.readouterr().err


def test_dev_is_answered_as_by_a_model_that_never_learns_it(resuming):
    resuming.spec["families"]["apart"] = resuming.spec["families"]["bert"] | {"serve": "refit"}
    assert resuming.study("run") == 0
    ours, theirs = (arrays(resuming, name, "dev", "dev_passages") for name in ("bert #0", "apart #0 fold 0"))
    assert all((ours[name] == theirs[name]).all() for name in ("dev", "dev_passages"))
    [run] = [run for run in resuming.members() if run.info.run_name == "mood bert #0"]
    assert (run.data.metrics["steps"], run.data.metrics["resumed_steps"]) == (12, 3)


def test_a_new_test_file_keeps_the_weights_and_the_answers_from_before_it_resumed(resuming):
    assert resuming.study("run") == 0
    before = arrays(resuming, "bert #0", "dev", "dev_passages")
    tiny.write_table(Path("test.csv"), tiny.posts(40, 9))
    assert resuming.study("run") == 0
    assert sum("study.twin" in run.data.tags for run in resuming.members()) == 2
    after = arrays(resuming, "bert #0", "dev", "dev_passages", "test")
    assert len(after.pop("test")) == 40 and after.keys() == before.keys() == {"dev", "dev_passages"}
    assert all((after[name] == before[name]).all() for name in before)


def test_a_family_that_is_served_by_its_folds_keeps_them_all(resuming):
    resuming.spec["families"] = {"linear": {"kind": "linear"}}
    assert resuming.study("run") == resuming.study("export") == 0
    assert len(resuming.members()) == 4 and resuming.results()["systems"]["linear"]["dev"]["macro_f1"] > 0.6


def test_suspects_are_sought_among_all_the_rows(resuming):
    assert resuming.study("run") == resuming.study("suspects", "-o", "all.csv", "--rows", "1000") == 0
    assert len(Path("all.csv").read_text().splitlines()) > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("families.linear.serve=resume", "only a fine-tune can resume"),
        ("families.bert.holdout=0.1", "Set holdout to 0"),
        ("tasks.mood.dev_folds=5", "at least as many `folds`"),
    ],
)
def test_what_cannot_resume_is_refused(resuming, capsys, change, message):
    assert resuming.study("run", "--set", change) == 2
    assert message in capsys.readouterr().err
