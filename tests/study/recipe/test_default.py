from pathlib import Path

import pytest

from study.recipe.default import default_recipe
from study.recipe.facts import TableFacts
from study.spec.request import Request

SMALL = TableFacts(rows=3000, characters=300_000, is_english=True)


def spec_for(table, *overrides, has_gpu=False):
    request = Request.for_table(Path("posts.csv"), overrides)
    return request.spec(default_recipe(request.outline(), table, has_gpu))


def test_the_families_in_the_order_of_what_they_gain_for_their_cost():
    assert list(spec_for(SMALL).families) == [
        "linear",
        "frozen-large",
        "medium",
        "frozen-sentence",
        "large",
        "small",
    ]
    other = spec_for(SMALL._replace(is_english=False))
    assert (list(other.families)[-2:], other.search.family) == (["small", "large"], ("small",))
    assert all("multilingual" in each.encoder for each in list(other.families.values())[1:])


@pytest.mark.parametrize(("overrides", "judges"), [([], 2), (["folds=6"], 2), (["folds=3"], 3)])
def test_a_fine_tune_is_judged_on_halves_and_served_as_one_model(overrides, judges):
    spec = spec_for(SMALL, *overrides)
    assert {family.serve for family in spec.families.values()} == {"refit"}
    assert spec.families["medium"].models(spec.tasks["posts"].folds) == judges


@pytest.mark.parametrize(
    ("changes", "folds", "dev_share"),
    [
        ({}, 4, 0.15),
        ({"rows": 100_000}, None, 0.05),
        ({"characters": 10**7}, None, 0.15),
        ({"has_dev": True}, None, 0.15),
    ],
)
def test_only_a_small_table_is_cross_fitted(changes, folds, dev_share):
    task = spec_for(SMALL._replace(**changes)).tasks["posts"]
    assert (task.folds, task.dev_share) == (folds, dev_share)


@pytest.mark.parametrize(("rows", "first"), [(10_000, "medium"), (100_000, "small")])
def test_a_large_table_tunes_a_small_encoder_first(rows, first):
    assert list(spec_for(SMALL._replace(rows=rows)).families)[:2] == ["linear", first]


def test_a_gpu_trains_the_large_encoder_whole():
    on_cpu, on_gpu = (spec_for(SMALL, has_gpu=has_gpu).families["large"] for has_gpu in (False, True))
    assert (on_cpu.frozen_layers, on_gpu.frozen_layers, on_gpu.learning_rate) == (8, 0, 5e-5)


def test_every_metric_has_the_same_members_and_decision():
    macro, weighted = spec_for(SMALL), spec_for(SMALL, "metric=weighted_f1")
    assert (macro.families, macro.analysis) == (weighted.families, weighted.analysis)
    assert macro.analysis.decision == "balanced" and macro.families["medium"].class_weights
    assert not spec_for(SMALL._replace(has_label_sets=True)).families["medium"].class_weights


@pytest.mark.parametrize("has_votes", [False, True])
def test_class_weights_do_not_bend_the_shares_of_votes(has_votes):
    families = spec_for(SMALL._replace(has_votes=has_votes)).families
    assert {family.class_weights for family in families.values()} == {not has_votes}
