import numpy as np
import pytest
from scipy.special import log_expit, log_softmax

from study.core.soft_targets import SoftTargets
from study.core.targets import Classes, LabelSets

SHARES = np.array([[1, 0, 0], [2 / 3, 1 / 3, 0], [0, 0.5, 0.5], [0, 0, 1]], np.float32)


def test_a_tie_is_undecided_and_takes_no_part_in_balancing():
    targets = SoftTargets.of(SHARES, Classes(3))
    assert targets.decided.tolist() == [True, True, False, True]
    np.testing.assert_allclose(targets.importance(True), [0.75, 0.75, 1, 1.5])


def test_weights_count_on_top_of_balancing_and_have_no_scale():
    answers, weights = np.array([0, 0, 0, 1]), np.array([1.0, 1, 1, 3])
    found = SoftTargets(answers, None, weights).importance(True)
    np.testing.assert_allclose(found, np.array([1, 1, 1, 9]) / 3)
    np.testing.assert_allclose(SoftTargets(answers, None, 1000 * weights).importance(True), found)


@pytest.mark.parametrize("target", [Classes(3), LabelSets(3)])
def test_draws_follow_the_weights_and_the_shares(target):
    weights = np.array([1.0, 3, 2, 6])
    rows, answers = SoftTargets.of(SHARES, target, weights).drawn(72, seed=1)
    drawn = np.array([target.indicators(answers[rows == row]).sum(0) for row in range(4)])
    np.testing.assert_allclose(drawn, 6 * weights[:, None] * SHARES, atol=1e-5)


def test_log_likelihoods_are_those_of_the_shares():
    logits = np.random.default_rng(0).normal(size=(4, 3))
    found = SoftTargets.of(SHARES, Classes(3)).log_likelihoods(logits, Classes(3))
    np.testing.assert_allclose(found, (SHARES * log_softmax(logits, 1)).sum(1), atol=1e-6)
    found = SoftTargets.of(SHARES, LabelSets(3)).log_likelihoods(logits, LabelSets(3))
    np.testing.assert_allclose(
        found, SHARES * log_expit(logits) + (1 - SHARES) * log_expit(-logits), atol=1e-6
    )
