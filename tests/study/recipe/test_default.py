from pathlib import Path

import pytest

from study.ensembles.decision import POWER
from study.recipe.default import default_recipe
from study.recipe.encoders import ENCODERS
from study.recipe.facts import TableFacts
from study.spec.request import Request

SMALL = TableFacts(rows=3000, characters=300_000, language="en")


def spec_for(table, *overrides, has_gpu=False):
    request = Request.for_table(Path("posts.csv"), overrides)
    return request.spec(default_recipe(request.outline(), table, has_gpu))


def test_the_families_in_the_order_of_what_they_gain_for_their_cost():
    assert " ".join(spec_for(SMALL).families) == "linear frozen-large large medium frozen-sentence small"
    assert list(spec_for(SMALL._replace(rows=600)).families)[2:5] == ["large", "frozen-sentence", "medium"]
    other = spec_for(SMALL._replace(language=None))
    assert (list(other.families), other.search.family) == (["linear", "frozen-sentence", "small"], ("small",))
    assert all("multilingual" in each.encoder for each in list(other.families.values())[1:])


@pytest.mark.parametrize("language", ENCODERS)
@pytest.mark.parametrize("rows", [1, 2000, 8001, 1_000_000])
def test_a_table_is_offered_each_of_its_language_s_encoders_but_one_that_gains_nothing(language, rows):
    families = spec_for(SMALL._replace(language=language, rows=rows)).families
    dropped = {"large"} if language is None and rows <= 8000 else set()
    assert set(families) == {"linear", *ENCODERS[language]} - dropped


@pytest.mark.parametrize(("language", "name"), [("en", "e5-base"), ("de", "german"), ("zh", "chinese")])
def test_the_first_fine_tune_is_a_whole_encoder_of_the_table_s_language(language, name):
    families = spec_for(SMALL._replace(language=language)).families.values()
    first = next(family for family in families if family.kind == "transformer")
    assert name in first.encoder and not first.frozen_layers


@pytest.mark.parametrize(
    ("changes", "overrides", "dev_folds"),
    [
        ({}, [], 1),
        ({"classes": 100, "rarest_share": 0.01}, [], 1),
        ({"rows": 1900}, [], None),
        ({"rows": 2200}, ["test_share=0.15"], None),
        ({"rarest_share": 0.02}, [], None),
        ({"has_label_sets": True}, [], None),
        ({"largest_group_share": 0.04}, [], 1),
        ({"largest_group_share": 0.06}, [], None),
        ({"largest_group_share": 0.3}, ["date=sent"], 1),
        ({}, ["folds=6"], None),
        ({}, ["folds=6", "dev_folds=1"], 1),
    ],
)
def test_where_one_fold_is_dev_enough_a_fine_tune_needs_no_second_model(changes, overrides, dev_folds):
    spec = spec_for(SMALL._replace(**changes), *overrides)
    assert spec.tasks["posts"].dev_folds == dev_folds
    served = {family.kind: family.serve for family in spec.families.values()}
    assert served == {"linear": "refit", "frozen": "refit", "transformer": "folds" if dev_folds else "refit"}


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


@pytest.mark.parametrize("rows", [3000, 10_000])
def test_a_gpu_trains_the_large_encoder_whole(rows):
    families = spec_for(SMALL._replace(language=None, rows=rows), has_gpu=True).families
    assert families["large"].frozen_layers == 0


def test_a_gpu_answers_every_fold():
    assert [spec_for(SMALL, has_gpu=each).tasks["posts"].dev_folds for each in (False, True)] == [1, None]


def test_dropping_a_family_that_the_table_s_recipe_lacks_changes_nothing():
    other = SMALL._replace(language=None)
    assert spec_for(other, "families.large=null").families == spec_for(other).families


def test_every_metric_has_the_same_members_and_weighted_f1_favours_rare_classes_less():
    macro, weighted = spec_for(SMALL), spec_for(SMALL, "metric=weighted_f1")
    assert macro.families == weighted.families
    assert (
        macro.analysis.decision == "balanced"
        and weighted.analysis.decision < POWER
        and macro.families["medium"].class_weights
    )
    assert not spec_for(SMALL._replace(has_label_sets=True)).families["medium"].class_weights


@pytest.mark.parametrize("has_votes", [False, True])
def test_class_weights_do_not_bend_the_shares_of_votes(has_votes):
    families = spec_for(SMALL._replace(has_votes=has_votes)).families
    assert {family.class_weights for family in families.values()} == {not has_votes}


@pytest.mark.parametrize(("rows", "serve"), [(3000, "folds"), (600, "refit")])
def test_under_a_date_dev_is_one_fold_and_a_small_table_still_serves_every_row(rows, serve):
    spec = spec_for(SMALL._replace(rows=rows), "date=sent")
    assert (spec.tasks["posts"].dev_folds, spec.families["large"].serve) == (1, serve)
