import numpy as np
import pytest
from sklearn import metrics

from study.core.metrics import average_precision
from study.core.targets import LabelSets


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_scores_of_label_sets_equal_scikit_learns(average):
    rng, target = np.random.default_rng(0), LabelSets(4)
    y_true, systems, weights = rng.integers(2, size=(50, 4)), rng.integers(2, size=(3, 50, 4)), rng.random(50)
    expected = [metrics.f1_score(y_true, each, average=average, sample_weight=weights) for each in systems]
    assert target.f1(target.counts(y_true, systems, weights), f"{average}_f1") == pytest.approx(expected)


def test_average_precision_equals_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    wanted, probabilities = rng.random(200) < 0.3, rng.random(200).round(1)
    expected = metrics.average_precision_score(wanted, probabilities)
    assert average_precision(wanted, probabilities) == pytest.approx(expected)
    assert average_precision(wanted & False, probabilities) is None
