import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from study.analysis.sections.diagnosis import by_class
from study.analysis.stats import bootstrap
from study.analysis.stats.bootstrap import Bootstrap
from study.core.metrics import score
from study.core.targets import Classes
from study.ensembles.combiner import softmax

METRIC = "weighted_f1"


def study(rng, rows, members=10):
    """Return labels, a bag whose members each have their own bias, and a rival that is never retrained."""
    truth = rng.choice(3, rows, p=[0.6, 0.25, 0.15])
    shared = 1.8 * np.eye(3)[truth] + rng.normal(size=(rows, 3))
    biases = 0.5 * rng.normal(size=(members, 1, 3))
    bag = softmax(shared + biases + 0.7 * rng.normal(size=(members, rows, 3)))
    return truth, bag, softmax(shared + rng.normal(size=(rows, 3)))


def test_intervals_cover_the_known_answer_at_about_their_rate():
    rng, studies, rows = np.random.default_rng(0), 600, 250
    values, intervals = [], []
    for seed in range(studies):
        truth, bag, rival = study(rng, rows)
        draws = Bootstrap(truth, 3, 200, seed)
        ours, theirs = draws.vote({"bag": bag / len(bag)})[METRIC], draws.fixed(rival.argmax(-1))[METRIC]
        estimates = [ours, theirs, ours - theirs, ours - draws.single(bag.argmax(-1), "bag")[METRIC]]
        values.append([estimate.value for estimate in estimates])
        intervals.append([estimate.interval(lowest=-1) for estimate in estimates])
    answer, (low, high) = np.mean(values, 0), np.moveaxis(intervals, -1, 0)
    covered = ((low <= answer) & (answer <= high)).mean(0)
    print("Coverage for a bag, one member, their difference and the bag's gain:", covered.round(3))
    assert ((covered > 0.92) & (covered < 0.995)).all()


def test_copies_within_groups_widen_only_the_group_interval():
    truth, _, rival = study(np.random.default_rng(0), 100)
    groups = np.arange(100).repeat(9)
    by_row, by_group = (
        Bootstrap(truth[groups], 3, 400, 0, units).fixed(rival.argmax(-1)[groups])[METRIC]
        for units in (None, groups)
    )
    assert by_group.standard_error / by_row.standard_error == pytest.approx(3, rel=0.2)


def test_draws_are_paired_whatever_the_block_size(monkeypatch):
    truth, bag, _ = study(np.random.default_rng(0), 100, members=1)
    whole = Bootstrap(truth, 3, 50, 0).fixed(bag[0].argmax(-1))[METRIC]
    monkeypatch.setattr(bootstrap, "BLOCK", 700)
    in_blocks = Bootstrap(truth, 3, 50, 0).vote({"bag": bag})[METRIC]
    assert whole.value == in_blocks.value == score(truth, bag[0], METRIC)
    np.testing.assert_allclose(whole.draws, in_blocks.draws)


@pytest.mark.parametrize("multilabel", [False, True])
def test_every_draw_has_scikit_learns_score(multilabel):
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(2, size=(2, 300, 40)) if multilabel else rng.integers(40, size=(2, 300))
    draws = Bootstrap(truth, 40, 5, 0)
    for metric, estimate in draws.fixed(predicted).items():
        average = metric.removesuffix("_f1")
        expected = [
            f1_score(truth.repeat(row, 0), predicted.repeat(row, 0), average=average)
            for row in draws._weights
        ]
        np.testing.assert_allclose(estimate.draws, expected)


@pytest.mark.parametrize("classes", [2, 10])
def test_a_system_that_is_always_right_or_always_wrong_gets_about_the_exact_interval(classes):
    truth = np.arange(100) % classes
    draws, reach = Bootstrap(truth, classes, 50, 0), 1 - binomtest(100, 100).proportion_ci().low
    for right in (draws.fixed(truth), draws.vote({"bag": np.eye(classes)[[truth, truth]]})):
        assert right[METRIC].interval() == [pytest.approx(1 - reach, abs=0.01), 1]
    assert draws.fixed((truth + 1) % classes)[METRIC].interval() == [0, pytest.approx(reach, abs=0.02)]


def test_a_rare_class_that_is_all_right_still_widens_macro_f1():
    truth = np.repeat([0, 1], [997, 3])
    low, high = Bootstrap(truth, 2, 200, 0).fixed(truth)["macro_f1"].interval()
    assert (low, high) == (pytest.approx(0.73, abs=0.01), 1)


def test_a_class_has_exact_intervals():
    truth, predicted = np.repeat([[0, 1, 2], [0, 1, 1]], [33, 10, 5], 1)
    right, _, missed = by_class(Classes(3), truth, predicted, np.eye(3)[predicted])
    low = binomtest(33, 33).proportion_ci().low
    assert right["recall"] == right["precision"] == {"value": 1, "interval": pytest.approx([low, 1])}
    assert right["f1"]["interval"] == pytest.approx([2 * low / (1 + low), 1])
    assert missed["recall"]["interval"] == pytest.approx(binomtest(0, 5).proportion_ci())
    assert missed["precision"] == {"value": 0, "interval": [0, 1]}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("differing", [1, 2, 3])
def test_a_few_rows_never_make_a_difference_clear(differing, seed):
    truth = np.arange(60) % 3
    worse = np.where(np.arange(60) < differing, (truth + 1) % 3, truth)
    draws = Bootstrap(truth, 3, 1000, seed)
    difference = draws.fixed(worse)["macro_f1"] - draws.fixed(truth)["macro_f1"]
    assert difference.interval(lowest=-1)[1] >= 0 <= difference.as_difference()["interval"][1]
    assert difference.p_value() > 0.05
