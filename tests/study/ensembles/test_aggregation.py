import numpy as np
from sklearn.linear_model import LogisticRegression

from study.core.metrics import score
from study.core.soft_targets import SoftTargets
from study.ensembles.aggregation import Aggregator
from study.ensembles.settings import Aggregation
from study.members.rows import Seeds
from study.serving.aggregator import SavedAggregator

SETTINGS = Aggregation(families=("a", "b"))


def rows(count, seed):
    """Each family sees one sign, among noise of its own width. The label says whether the signs differ."""
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1, 1], (2, count))
    features = [rng.normal(0, 0.3, (count, width)) for width in (5, 9)]
    for block, sign in zip(features, signs, strict=True):
        block[:, 0] += sign
    return features, (signs[0] != signs[1]).astype(int)


def fit(log=lambda epoch, metrics: None):
    features, targets = rows(400, 0)
    return Aggregator.fit(
        SETTINGS, (features, SoftTargets(targets)), rows(100, 1), 2, "macro_f1", Seeds(1, 2, 3, 4), log
    )


def test_aggregation_learns_what_needs_both_families_where_the_soft_vote_cannot():
    (train, targets), (test, truth) = rows(400, 0), rows(400, 2)
    votes = [
        LogisticRegression().fit(seen, targets).predict_proba(new)
        for seen, new in zip(train, test, strict=True)
    ]
    assert score(truth, np.mean(votes, 0), "macro_f1") < 0.6
    assert score(truth, fit().predict(test), "macro_f1") > 0.95


def test_an_aggregator_stops_early_repeats_and_comes_back_from_disk(tmp_path):
    epochs, (test, _) = [], rows(50, 2)
    aggregator = fit(lambda epoch, metrics: epochs.append(epoch))
    assert SETTINGS.patience < epochs[-1] < SETTINGS.epochs
    aggregator.save(tmp_path)
    np.testing.assert_allclose(SavedAggregator(tmp_path).predict(test), aggregator.predict(test), atol=1e-6)
    np.testing.assert_array_equal(fit().predict(test), aggregator.predict(test))
