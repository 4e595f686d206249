import numpy as np
import pytest

from study.analysis import bootstrap
from study.analysis.bootstrap import Bootstrap
from study.core.metrics import score
from study.ensembles.combiner import softmax

METRIC = "weighted_f1"


def study(rng, rows, members=10):
    """Labels, a bag whose members each lean their own way, and a rival that is never retrained."""
    truth = rng.choice(3, rows, p=[0.6, 0.25, 0.15])
    shared = 1.8 * np.eye(3)[truth] + rng.normal(size=(rows, 3))
    leanings = 0.5 * rng.normal(size=(members, 1, 3))
    bag = softmax(shared + leanings + 0.7 * rng.normal(size=(members, rows, 3)))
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
