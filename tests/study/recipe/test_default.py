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
    frozen = ["frozen-small", "frozen-medium", "frozen-sentence", "frozen-large"]
    assert list(spec_for(SMALL).families) == ["linear", *frozen, "medium", "large", "small"]
    other = spec_for(SMALL._replace(is_english=False))
    assert (list(other.families)[-2:], other.search.family) == (["small", "large"], ("small",))
    assert all(
        "multilingual" in each.encoder or "xlm" in each.encoder for each in list(other.families.values())[1:]
    )


@pytest.mark.parametrize(
    ("changes", "folds", "dev_share"),
    [({}, 4, 0.15), ({"rows": 100_000}, None, 0.05), ({"characters": 10**7}, None, 0.15)],
)
def test_only_a_small_table_is_cross_fitted(changes, folds, dev_share):
    task = spec_for(SMALL._replace(**changes)).tasks["posts"]
    assert (task.folds, task.dev_share) == (folds, dev_share)


def test_a_large_table_tunes_a_small_encoder_first():
    assert list(spec_for(SMALL._replace(rows=100_000)).families)[:2] == ["linear", "small"]


def test_a_gpu_trains_the_large_encoder_whole():
    on_cpu, on_gpu = (spec_for(SMALL, has_gpu=has_gpu).families["large"] for has_gpu in (False, True))
    assert (on_cpu.frozen_layers, on_gpu.frozen_layers, on_gpu.learning_rate) == (8, 0, 2e-5)


def test_classes_are_weighed_for_macro_f1_and_not_for_several_labels():
    specs = (
        spec_for(SMALL),
        spec_for(SMALL, "metric=weighted_f1"),
        spec_for(SMALL._replace(has_label_sets=True)),
    )
    assert [spec.families["small"].class_weights for spec in specs] == [True, False, False]
