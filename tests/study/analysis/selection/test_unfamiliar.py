from dataclasses import replace

import numpy as np
import pytest

from study.analysis.task import analyze_task
from study.data.splits.folding import with_folds
from tests.simulation import QUICK, World, make_spec

TUNED = {"kind": "transformer", "encoder": "some/bert", "serve": "refit"}
FROZEN = {"kind": "frozen", "encoder": "some/bert", "serve": "refit"}


def analysed(families, is_cross_fitted, overrides=None):
    """The served fine-tune puts every post much further from its clusters than dev's answers did."""
    world, rng = World(rows=1000), np.random.default_rng(0)
    task = {"train": "train.csv", "families": overrides or {}}
    spec = make_spec(task, families=families, combiners=["family"], analysis=QUICK | {"choose": "safest"})
    data, bags = world.data(), {}
    if is_cross_fitted:
        data.splits["train"] = data.splits["dev"] = with_folds(data.splits["dev"], 2)
    for name in families:
        shifts = {"dev": 0, "test": 3 * (name == "tuned")}
        probe_scores = {split: rng.normal(shift, 1, (1000, 1)) for split, shift in shifts.items()}
        bags[name] = [replace(world.bag(name, 1)[0], probe_scores=probe_scores)]
    return analyze_task(spec, "posts", world.evidence(spec, bags=bags, data=data))


def test_a_fine_tune_that_others_stood_in_for_does_not_move_the_share_of_unfamiliar_posts():
    analysis = analysed({"tuned": TUNED, "frozen": FROZEN}, is_cross_fitted=True)
    assert analysis.chosen.members.keys() == {"tuned", "frozen"}
    assert analysis.results["unfamiliar"]["test"]["value"] == pytest.approx(0.05, abs=0.025)


def test_nor_does_one_that_only_its_task_serves_as_a_refit():
    families = {"tuned": TUNED | {"serve": "folds"}, "frozen": FROZEN}
    analysis = analysed(families, is_cross_fitted=True, overrides={"tuned": {"serve": "refit"}})
    assert analysis.chosen.novelty.means.keys() == {"frozen"}


def test_it_counts_if_it_answered_dev_itself():
    families = {"tuned": TUNED, "frozen": FROZEN}
    assert analysed(families, is_cross_fitted=False).chosen.novelty.means.keys() == families.keys()


def test_the_share_holds_where_a_fine_tune_is_the_only_encoder():
    analysis = analysed({"tuned": TUNED, "words": {"kind": "linear", "serve": "refit"}}, is_cross_fitted=True)
    assert analysis.chosen.members.keys() == {"tuned", "words"}
    assert analysis.results["unfamiliar"]["test"]["value"] == pytest.approx(0.05, abs=0.025)


def test_a_fine_tune_alone_has_no_flag_whose_share_is_unknown():
    assert analysed({"tuned": TUNED}, is_cross_fitted=True).chosen.novelty is None
