import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from study.analysis.stats.roc import area_under, matched_recall

WANTED = np.arange(300) < 50


def test_the_recall_and_the_area_equal_scikit_learns_despite_ties():
    rng = np.random.default_rng(0)
    scores, flagged = (rng.normal(size=300) + WANTED).round(1), rng.random(300) < 0.1
    false, recall, _ = roc_curve(WANTED, scores, drop_intermediate=False)
    found = matched_recall(scores, WANTED, flagged, 20)
    assert found["recall"]["value"] == recall[false <= flagged[~WANTED].mean()].max()
    assert found["false_positive_rate"]["hits"] <= flagged[~WANTED].sum()
    assert area_under(scores, WANTED, 20).value == pytest.approx(roc_auc_score(WANTED, scores))


def test_the_interval_allows_for_a_threshold_that_rests_on_a_false_positive_or_two():
    rng, threshold = np.random.default_rng(0), norm.isf(0.004)
    covered = []
    for ours, theirs in rng.normal(size=(80, 2, 300)):
        found = matched_recall(ours + 2 * WANTED, WANTED, theirs + WANTED > threshold, 200)
        low, high = found["recall"]["interval"]
        covered.append(low <= norm.sf(threshold - 2) <= high)
    assert np.mean(covered) >= 0.9
