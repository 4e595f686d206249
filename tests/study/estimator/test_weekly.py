import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import EnsembleClassifier, load
from tests import tiny

POSTS = pd.DataFrame(tiny.posts(200, noise=0), columns=["text", "label"]).drop_duplicates("text")
POSTS = POSTS.assign(label=POSTS["label"].map(tiny.LABELS.index)).rename(index="r{}".format)
NEW = pd.DataFrame(tiny.posts(150, 1), columns=["text", "label"])


@pytest.fixture(scope="module")
def model():
    return EnsembleClassifier({"ngrams": {"kind": "linear"}}, workers=1).fit(POSTS["text"], POSTS["label"])


def test_evaluate_agrees_with_scikit_learn_after_saving(model, tmp_path):
    model.save(tmp_path / "model")
    labels = NEW["label"].map(tiny.LABELS.index)
    found = load(tmp_path / "model").evaluate(
        NEW["text"], labels, slices={"half": NEW.index % 2}, against=model
    )
    is_new = ~model._ensemble.seen.has(list(NEW["text"]), "train")
    expected = f1_score(labels[is_new], model.predict(NEW["text"][is_new]), average="macro")
    assert found["scores"]["macro_f1"]["value"] == pytest.approx(expected)
    assert found["trained_on"] + found["tuned_on"] >= NEW["text"].isin(POSTS["text"]).sum()
    assert 0 < found["left_out"] == found["trained_on"] == len(NEW) - found["rows"]
    assert sum(part["rows"] for part in found["slices"]["half"]) == found["rows"]
    assert found["against"]["differing"] == 0
    bridged = model.evaluate(NEW["text"], NEW["label"].eq("calm"), label_map={True: 0, False: [1, 2]})
    assert bridged["labels"] == ["False", "True"]
    with pytest.raises(ValueError, match="would count as several"):
        model.evaluate(NEW["text"], NEW["label"], label_map="calm=0|1,rude=1,sad=2")


def test_suspects_keep_the_callers_index_and_types(model):
    labels = POSTS["label"].copy()
    labels["r5"] = (labels["r5"] + 1) % 3
    found = model.suspects(POSTS["text"], labels, rows=3)
    assert list(found.loc["r5", ["text", "suggested_label"]]) == list(POSTS.loc["r5"])


def test_next_and_explain(model):
    picks = model.next(NEW["text"], rows=20)
    assert list(picks["text"]) == list(NEW["text"][picks.index])
    assert (picks["text"].nunique(), picks["text"].isin(POSTS["text"]).any()) == (20, False)
    np.testing.assert_array_equal(picks["predicted_label"], model.predict(picks["text"]))
    assert model.explain(["the bike is awful"])[0].startswith("awful")
    with pytest.raises(ValueError, match="rows must be"):
        model.next(NEW["text"], rows=0)


def test_a_refit_only_trains_on_what_the_estimator_picked():
    model = EnsembleClassifier({"ngrams": {"kind": "linear"}}, workers=1).fit(POSTS["text"], POSTS["label"])
    picked = NEW.loc[model.next(NEW["text"], rows=20).index]
    model.fit([*POSTS["text"], *picked["text"]], [*POSTS["label"], *picked["label"].map(tiny.LABELS.index)])
    assert not model._ensemble.seen.has(list(picked["text"]), "dev").any()
    assert any("20 rows that a model picked" in note for note in model.results_["tasks"]["posts"]["notes"])


def test_next_passes_over_near_copies_of_a_pick(model):
    spam = [f"buy my very fine garden bike soup book today number {n}" for n in range(60)]
    assert model.next([*spam, *NEW["text"]], rows=20)["text"].isin(spam).sum() <= 3
