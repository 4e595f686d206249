"""A study on shared trunks, from training to an exported model, and members that share weights."""

import shutil

import numpy as np
import pytest

from study.members.base import Member
from study.members.learning import SHARES
from study.members.transformer.member import Transformer
from study.serving.ensemble import Ensemble
from study.store.format import Artifact
from study.store.records import read_arrays
from study.tracking.artifacts import local_folder
from tests import tiny
from tests.workspace import status

TEST_POSTS = [text for text, _ in tiny.posts(60, 2)]


@pytest.fixture
def space(workspace, encoder, monkeypatch):
    (scratch := workspace.folder / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    workspace.spec["families"] = {
        "top": tiny.family(encoder(), members=3, frozen_layers=1),
        "heads": tiny.family(encoder("distilbert"), members=2, frozen_layers="all"),
        "whole": tiny.family(encoder()),
        "linear": {"kind": "linear"},
    }
    workspace.spec["combiners"] = ["soft", "family"]
    return workspace


def trunks(space):
    return [run for run in space.store.find({"study.keeps": "weights"}) if "study.trunk_key" in run.data.tags]


def test_a_trunk_is_stored_and_exported_once_in_float_or_int8(space, capsys):
    for name in ("top", "heads", "whole"):  # none may collapse, or the export would leave it out
        space.spec["families"][name] |= {"epochs": 12, "patience": None, "pooling": "mean"}
    assert space.study("bag") == 0
    assert len(trunks(space)) == 2
    assert not list((space.folder / "scratch").glob("study-trunks-*"))
    means = [
        np.mean(
            [read_arrays(space.store, run, Artifact.PREDICTIONS, ["test"])["test"] for run in runs], axis=0
        )
        for runs in (space.members(family=family) for family in space.spec["families"])
    ]
    torch_int8 = ["--int8", "--set", "export.onnx=false"]
    for name, options, error, weights in (("float", [], 2e-5, "model"), ("small", torch_int8, 0.03, "int8")):
        assert space.study("export", "--system", "all/family", "--out", name, *options) == 0
        folder = space.folder / name / "mood/artifacts/ensemble"
        encoders = {
            str(file.parent.relative_to(folder / "weights")) for file in folder.rglob(f"{weights}.safe*")
        }
        assert encoders == {"top/trunk", "heads/trunk", "whole/0"}
        np.testing.assert_allclose(
            Ensemble(folder).probabilities(TEST_POSTS)[0], np.mean(means, 0), atol=error
        )
    assert "With int8 encoders, the answers to" in capsys.readouterr().err
    assert "of 60 dev posts and" in (space.folder / "small/mood/MODEL_CARD.md").read_text()
    assert space.study("bag") == 0
    assert "bag: 0 trained" in capsys.readouterr().err  # converting left the store's weights alone


def test_a_lost_trunk_is_restored_and_an_unused_one_is_pruned(space, capsys):
    del space.spec["families"]["whole"], space.spec["families"]["heads"]
    assert space.study("bag") == 0
    shutil.rmtree(local_folder(trunks(space)[0]) / "weights")
    assert space.study("export", "--system", "top/soft") == 2
    assert "has lost the trunk" in capsys.readouterr().err
    assert space.study("bag") == space.study("export", "--system", "top/soft") == 0
    assert "bag: 0 trained" in capsys.readouterr().err

    weights = local_folder(trunks(space)[-1]) / "weights"
    assert status("prune", "--delete") == 0
    assert weights.exists()
    del space.spec["families"]["top"]
    assert space.study("bag") == status("prune", "--delete") == 0
    assert not weights.exists()


def test_separate_processes_share_states_and_get_the_same_members(space, monkeypatch):
    space.spec["families"] = {"top": space.spec["families"]["top"] | {"members": 2}}
    monkeypatch.setenv("STUDY_TRUNK_DIR", (kept := space.folder / "kept").name)
    assert space.study("bag", "--set", "launcher={kind: projects, workers: 2, threads: 1}") == 0
    files = {file: file.stat().st_mtime_ns for file in kept.rglob("*.npy")}
    assert len(files) == 4  # train, dev, test and the disguised copies
    first = [
        read_arrays(space.store, run, Artifact.PREDICTIONS, ["dev"])["dev"].tolist()
        for run in space.members()
    ]
    for run in space.members():
        space.store.client.delete_run(run.info.run_id)
    assert space.study("bag") == 0
    assert {file: file.stat().st_mtime_ns for file in kept.rglob("*.npy")} == files
    again = [
        read_arrays(space.store, run, Artifact.PREDICTIONS, ["dev"])["dev"].tolist()
        for run in space.members()
    ]
    assert sorted(again) == sorted(first)


def test_new_test_posts_take_the_stored_weights_and_get_what_training_would_give(space, monkeypatch):
    tiny.write_table(space.folder / "later.csv", tiny.posts(30, 9))
    space.spec["tasks"]["later"] = space.spec["tasks"]["mood"] | {"test": "later.csv"}
    fits, fit = [], Member.fit
    monkeypatch.setattr(Member, "fit", lambda *given: fits.append(1) or fit(*given))

    def answers():
        runs = space.members(task="later")
        return {
            run.info.run_name: read_arrays(space.store, run, Artifact.PREDICTIONS, ["holdout", "test"])
            for run in runs
        }

    assert space.study("bag") == 0
    adopted = answers()
    assert len(adopted) == 7 and len(fits) == (once := 7 + len(SHARES))  # with tf-idf's learning curve
    assert all("study.twin" in run.data.tags for run in space.members(task="later"))
    for run in space.members():
        space.store.client.delete_run(run.info.run_id)
    assert space.study("bag", "--task", "later") == 0
    assert len(fits) == 2 * once
    for name, splits in answers().items():
        for split, probabilities in splits.items():
            np.testing.assert_allclose(adopted[name][split], probabilities, atol=1e-6)


def test_new_test_posts_reuse_the_training_rows_features(space, monkeypatch):
    tiny.write_table(space.folder / "later.csv", tiny.posts(30, 9))
    space.spec["families"] = {
        name: space.spec["families"][name] | {"members": 1} for name in ("top", "whole")
    }
    space.spec["aggregations"] = {"joint": {"families": ["top", "whole"]}}
    assert space.study("bag") == 0
    space.spec["tasks"]["later"] = space.spec["tasks"]["mood"] | {"test": "later.csv"}
    sizes, predict = [], Transformer.predict
    monkeypatch.setattr(
        Transformer, "predict", lambda self, texts: sizes.append(len(texts)) or predict(self, texts)
    )
    assert space.study("bag") == 0

    for family in ("top", "whole"):
        first, later = (
            read_arrays(space.store, run, Artifact.FEATURES, ["train", "test"])
            for task in ("mood", "later")
            for run in space.members(task=task, family=family)
        )
        np.testing.assert_array_equal(later["train"], first["train"])
        assert len(later["test"]) == 30
    assert 30 in sizes
    assert len(first["train"]) not in sizes


def test_the_cut_can_be_searched_within_the_encoders_layers(space, capsys):
    space.spec["families"] = {"top": space.spec["families"]["top"] | {"members": 1}}
    fixed = dict.fromkeys(["max_length", "holdout", "patience"])
    space.spec["search"] = {"family": "top", "trials": 3, "seeds": 1, "space": fixed}
    assert space.study("run", "--set", "search.space.frozen_layers=[0, 1, 3]") == 2
    assert "has 2 layers" in capsys.readouterr().err
    assert space.study("run", "--set", "search.space.frozen_layers=[0, 1, all]") == 0
    assert len({run.data.params["frozen_layers"] for run in space.members()}) > 1
