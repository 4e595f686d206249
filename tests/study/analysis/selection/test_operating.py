import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import binomtest

from study.analysis.selection.candidates import Candidate
from study.analysis.selection.operating import decision_for, fit_decision
from study.analysis.selection.routing import LabelledPredictions
from study.analysis.stats.thresholds import TradeOff
from study.analysis.task import analyze_task
from study.ensembles.decision import Decision
from study.ensembles.system import System
from study.spec.analysis import OperatingPoint
from tests.simulation import World, make_spec


def answered(probabilities, truth):
    return LabelledPredictions(probabilities, truth, np.zeros(len(truth), bool), Decision())


def candidate(data, dev):
    return Candidate(None, System("one", {}, "soft", None), None, data, {"dev": dev})


@pytest.mark.parametrize("decimals", [1, 9], ids=["ties", "no ties"])
@pytest.mark.parametrize("target", ["precision", "recall"])
def test_the_thresholds_lower_bound_meets_its_target_at_the_least_cost(target, decimals):
    world = World()
    dev, truth = (
        world.probabilities("dev", "bert", 0).astype(float).round(decimals),
        world.truth("dev"),
    )
    decision = fit_decision(OperatingPoint(label="NAG", **{target: 0.7}), world.labels, answered(dev, truth))
    predicted, flags = decision.apply(dev)
    wanted = truth == 1

    def outcome(flagged):
        """The target's exact lower bound, and the other measure."""
        hits, bases = int((flagged & wanted).sum()), [int(flagged.sum()), int(wanted.sum())]
        own, other = bases if target == "precision" else bases[::-1]
        return binomtest(hits, own).proportion_ci(0.99 if target == "precision" else 0.95).low, hits / other

    every = [outcome(dev[:, 1] >= threshold) for threshold in np.unique(dev[:, 1])]
    bound, other = outcome(predicted == 1)
    assert (bound >= 0.7, other) == (True, max(other for bound, other in every if bound >= 0.7))
    assert flags is None


def test_it_holds_on_test_where_test_is_like_dev():
    spec = make_spec(combiners=[], operating_point={"label": "OAG", "precision": 0.9, "review": 0.1})
    point = analyze_task(spec, "posts", World(rows=4000).evidence(spec)).results["operating_point"]
    assert point["dev"]["reviewed"] == 0.1
    assert point["test"]["reviewed"] == pytest.approx(0.1, abs=0.02)
    assert point["test"]["errors_caught"] > 0.2
    assert point["test"]["precision"]["value"] == pytest.approx(0.93, abs=0.03)


def test_copies_of_training_posts_in_dev_set_no_threshold():
    world, point = World(rows=600), OperatingPoint(label="OAG", precision=0.8, review=0.1)
    data, dev, truth = world.data(), world.probabilities("dev", "bert", 0), world.truth("dev")
    data.splits["dev"].loc[:299, "text"] = data.splits["train"]["text"][:300]
    dev[:300] = 0.1 + 0.7 * np.eye(3)[truth[:300]]  # it has learnt them by heart
    decision = decision_for(point, candidate(data, dev))
    assert decision == fit_decision(point, world.labels, answered(dev[300:], truth[300:]))
    assert (decision.label, fit_decision(point, world.labels, answered(dev, truth)).label) == (None, 2)

    data = world.data()
    data.splits["dev"]["text"] = data.splits["train"]["text"]
    assert decision_for(point, candidate(data, dev)) == Decision()
    assert decision_for(OperatingPoint(error=0.1), candidate(data, dev)).apply(dev)[1].all()


def test_a_few_lucky_posts_promise_nothing_and_enough_of_them_do():
    probabilities, wanted = np.linspace(1, 0, 100), np.isin(np.arange(100), [0, 1, 40, 70])
    trade = TradeOff.of(probabilities, wanted)
    lack = trade.shortfall("precision", 0.8)
    assert trade.promising("precision", 0.8) is None
    assert (lack["nearest"]["hits"], lack["nearest"]["rows"], lack["fewest"]) == (2, 2, 24)
    for times in (11, 12):
        grown = TradeOff.of(np.tile(probabilities, times), np.tile(wanted, times))
        assert bool(grown.promising("precision", 0.8)) == (100 * times >= 100 + lack["more_rows"])


@pytest.mark.parametrize("label", ["OAG", "spam"])
def test_an_unreachable_target_or_unknown_label_leaves_the_likeliest_class(label):
    spec = make_spec(combiners=[], operating_point={"label": label, "precision": 0.99})
    analysis = analyze_task(spec, "posts", World(signal=-3).evidence(spec))
    probabilities = analysis.probabilities[analysis.chosen.name]
    assert analysis.results["operating_point"]["reached"] is False
    assert bool(analysis.results["operating_point"]["problem"]) == (label == "spam")
    np.testing.assert_array_equal(analysis.chosen.decide(probabilities)[0], probabilities.argmax(-1))


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({}, "give an `error`"),
        ({"label": "a"}, "needs a target"),
        ({"recall": 0.9}, "Name it with `label`"),
        ({"label": "a", "precision": 0.9, "recall": 0.9, "review": 0.1}, "Keep one"),
        ({"error": 0.05, "review": 0.1}, "Keep one"),
    ],
)
def test_incomplete_operating_points(block, message):
    with pytest.raises(ValidationError, match=message):
        OperatingPoint(**block)
