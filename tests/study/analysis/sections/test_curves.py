import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from study.analysis.sections.curves import curve_metrics
from study.analysis.stats import subsets
from study.analysis.task import analyze_task
from study.core.metrics import METRICS
from tests.simulation import FAMILIES, QUICK, World, make_spec


def analysed(world, members, **blocks):
    spec = make_spec(families={"bert": FAMILIES["bert"] | {"members": members}}, combiners=[], **blocks)
    return analyze_task(spec, "posts", world.evidence(spec)).results


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(0, 1000), st.integers(2, 5), st.integers(2, 5), st.sampled_from(METRICS))
def test_running_sums_equal_a_loop_over_scikit_learn(seed, pool, classes, metric):
    rng = np.random.default_rng(seed)
    bag, truth = rng.integers(3, size=(pool, 9, classes)) / 4, rng.integers(classes, size=9)  # full of ties
    orders = subsets.random_orders(pool, 5, rng)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subsets, "BLOCK", 4 * 9 * classes)
        found = subsets.score_subsets(bag, truth, metric, orders, pool)
    labels = bag[orders].cumsum(1).argmax(-1).swapaxes(0, 1)  # (sizes, orders, rows)
    average = metric.removesuffix("_f1")
    np.testing.assert_allclose(
        found.scores, [[f1_score(truth, row, average=average) for row in size] for size in labels]
    )
    np.testing.assert_allclose(found.flips, (labels[:, ::2] != labels[:, 1::2]).mean(-1)[: pool // 2])
    assert not any(set(a[: pool // 2]) & set(b[: pool // 2]) for a, b in orders.reshape(-1, 2, pool))


def test_the_curve_runs_from_the_mean_member_to_the_bag():
    results = analysed(World(), 4)
    curve, systems = results["curves"]["bert"], results["systems"]
    assert curve["dev"]["mean"][0] == pytest.approx(systems["bert/single"]["dev"]["weighted_f1"])
    assert curve["dev"]["sd"][0] == pytest.approx(systems["bert/single"]["dev"]["spread"]["sd"])
    assert curve["test"]["mean"][-1] == pytest.approx(systems["bert/soft"]["test"]["weighted_f1"])
    assert curve["enough"]["still_rising"]


def test_a_large_pool_tells_how_many_members_are_enough():
    curve = analysed(World(rows=1000, test=None), 60, analysis=QUICK | {"max_size": 30})["curves"]["bert"]
    gains, enough = np.array(curve["dev"]["mean"]) - curve["dev"]["mean"][0], curve["enough"]
    assert gains[enough["size"] - 2] < 0.9 * gains.max() <= gains[enough["size"] - 1]
    assert enough["train_seconds"] == 100 * enough["size"]
    assert not enough["still_rising"]
    assert curve["dev"]["flips"]["mean"][-1] < curve["dev"]["flips"]["mean"][0] / 3


@pytest.mark.parametrize(("source", "arm"), [("head", "head"), ("order", "order"), ("split", "split-alone")])
def test_the_ablation_finds_the_planted_source(source, arm):
    world = World(rows=800, noise=dict.fromkeys(("head", "order", "split"), 0.3) | {source: 1.0}, test=None)
    ablation = analysed(world, 1, ablation={"family": "bert"})["ablation"]
    assert ablation["source"]["main"] == arm
    assert ablation["replicates"]["agree"]
    assert ablation["arms"]["neither"]["dev"]["gain"]["value"] == pytest.approx(0)


def test_equal_sources_are_not_told_apart():
    world = World(noise=dict.fromkeys(("head", "order", "split"), 0.6), test=None)
    source = analysed(world, 1, ablation={"family": "bert"})["ablation"]["source"]
    assert source["main"] is None
    assert source["tied"]


def test_missing_arms_and_replicates_that_differ_are_reported():
    spec, world = make_spec(ablation={"family": "bert"}, combiners=[]), World()
    arms = {"head": world.bag("bert", 3), "order": world.bag("bert", 1), "neither": world.bag("bert", 2)}
    ablation = analyze_task(spec, "posts", world.evidence(spec, arms=arms)).results["ablation"]
    assert ablation["absent"] == ["both", "split", "order", "split-alone"]
    assert ablation["source"] is None
    assert not ablation["replicates"]["agree"]


def test_stepped_metrics():
    lines = curve_metrics(analysed(World(), 4, ablation={"family": "bert", "members": 3}))
    assert list(lines["size/bert/test"]) == [1, 2, 3, 4]
    assert list(lines["flips/bert/dev"]) == [1, 2]
    assert list(lines["ablation/split-alone/dev"]) == [1, 2, 3]
    assert all(re.fullmatch(r"[\w/.:-]+", name) for name in lines)
