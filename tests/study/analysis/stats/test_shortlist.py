import numpy as np

from study.analysis.stats import shortlist
from study.analysis.stats.bootstrap import Bootstrap
from study.analysis.stats.subsets import random_orders, score_subsets
from study.core.metrics import score
from study.ensembles.combiner import softmax

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(40, size=200)
BAG = softmax(3 * np.eye(40)[TRUTH] + RNG.normal(size=(200, 40)) + 0.3 * RNG.normal(size=(4, 200, 40)))


def test_small_bags_score_as_they_would_on_all_the_classes():
    orders = random_orders(4, 60, np.random.default_rng(0))
    expected = [
        [score(TRUTH, BAG[order[:size]].sum(0), "macro_f1") for order in orders] for size in (1, 2, 3)
    ]
    np.testing.assert_allclose(score_subsets(BAG, TRUTH, "macro_f1", orders, 3).scores, expected)


def test_resampled_bags_score_as_they_would_on_all_the_classes(monkeypatch):
    listed = Bootstrap(TRUTH, 40, 50, 0).vote({"bag": BAG})["macro_f1"]
    monkeypatch.setattr(shortlist, "LONGEST", 40)
    np.testing.assert_allclose(listed.draws, Bootstrap(TRUTH, 40, 50, 0).vote({"bag": BAG})["macro_f1"].draws)
