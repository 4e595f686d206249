import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import precision_recall_curve, precision_score, recall_score

from study.analysis.operating import fit_decision
from study.analysis.task import analyze_task
from study.spec.analysis import OperatingPoint
from tests.simulation import World, make_spec


@pytest.mark.parametrize("decimals", [1, 9], ids=["ties", "no ties"])
@pytest.mark.parametrize("target", ["precision", "recall"])
def test_the_threshold_meets_its_target_at_the_least_cost(target, decimals):
    world = World()
    dev, truth = world.probabilities("dev", "bert", 0).astype(float).round(decimals), world.truth("dev")
    decision = fit_decision(OperatingPoint(label="NAG", **{target: 0.8}), world.labels, dev, truth)
    predicted, flags = decision.apply(dev)
    precision, recall = (measure(truth == 1, predicted == 1) for measure in (precision_score, recall_score))
    precisions, recalls, _ = precision_recall_curve(truth == 1, dev[:, 1])
    if target == "precision":
        assert (precision >= 0.8, recall) == (True, recalls[precisions >= 0.8].max())
    else:
        assert (recall >= 0.8, precision) == (True, precisions[recalls >= 0.8].max())
    assert flags is None


def test_it_holds_on_test_where_test_is_like_dev():
    spec = make_spec(combiners=[], operating_point={"label": "OAG", "precision": 0.9, "review": 0.1})
    point = analyze_task(spec, "posts", World(rows=4000).evidence(spec)).results["operating_point"]
    assert point["dev"]["reviewed"] == 0.1
    assert point["test"]["reviewed"] == pytest.approx(0.1, abs=0.02)
    assert point["test"]["errors_caught"] > 0.2
    assert point["test"]["precision"]["value"] == pytest.approx(0.9, abs=0.04)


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
        ({}, "give a `label`"),
        ({"label": "a"}, "needs a target"),
        ({"recall": 0.9}, "Name it with `label`"),
        ({"label": "a", "precision": 0.9, "recall": 0.9}, "Keep one"),
    ],
)
def test_incomplete_operating_points(block, message):
    with pytest.raises(ValidationError, match=message):
        OperatingPoint(**block)
