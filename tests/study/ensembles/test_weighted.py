import numpy as np
import pytest

from study.core.targets import Classes
from study.ensembles.combiner import softmax
from study.ensembles.weighted import Weighted


def test_it_recovers_the_weights_that_made_the_labels_and_drops_a_misleading_family():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 6000, 3))
    targets = (2 * first + 0.5 * second + rng.gumbel(size=first.shape)).argmax(1)
    votes = {"a": softmax(first)[None], "b": softmax(second)[None]}
    votes["wrong"] = softmax(-np.eye(3)[targets] * 0.01)[None]
    vote, members = Weighted.fit(votes, targets, "weighted_f1").pruned(dict.fromkeys(votes, (0,)))
    assert vote.weights == pytest.approx({"a": 2, "b": 0.5}, abs=0.1)
    assert list(members) == ["a", "b"]


def test_with_nothing_to_go_by_it_still_votes():
    votes = {name: np.tile([0.0, 1.0], (1, 40, 1)) for name in "ab"}
    assert Weighted.fit(votes, np.zeros(40, int), "macro_f1").predict(votes).argmax(1).tolist() == [1] * 40


def test_a_family_s_influence_does_not_depend_on_how_sure_it_sounds():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=4000)
    first, second = np.eye(3)[truth] + rng.normal(size=(2, len(truth), 3))
    votes = {"modest": softmax(first)[None], "loud": softmax(3 * second)[None]}
    vote = Weighted.fit(votes, truth, "macro_f1")
    influences = vote.influences(votes, Classes(3))
    assert vote.weights["loud"] < vote.weights["modest"] / 2
    assert influences["loud"] == pytest.approx(influences["modest"], rel=0.15)


def test_a_floor_keeps_a_family_that_dev_has_no_use_for_and_leaves_a_strong_one_alone():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=2000)
    strong, other = np.eye(3)[truth] + rng.normal(size=(2, len(truth), 3))
    noisy = strong + rng.normal(size=strong.shape) - 0.3 * np.eye(3)[truth]
    bags = {"strong": softmax(strong)[None], "other": softmax(other)[None], "noisy": softmax(noisy)[None]}
    vote = Weighted.fit(bags, truth, "macro_f1")
    assert vote.weights["noisy"] == 0
    assert vote.with_floor({"strong": 0.2, "absent": 0.2}, bags).weights == pytest.approx(vote.weights)
    raised = vote.with_floor({"noisy": 0.2}, bags).influences(bags, Classes(3))
    assert raised["noisy"] / sum(raised.values()) == pytest.approx(0.2)
