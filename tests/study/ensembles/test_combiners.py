import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from study.ensembles import ByFamily, Calibration, Greedy, Hard, PriorShift, Soft, Stacking
from study.ensembles.combiner import softmax

VOTES = {
    "bag": np.array([[[0.6, 0.4]], [[0.6, 0.4]], [[0.6, 0.4]]]),
    "one": np.array([[[0.0, 1.0]]]),
}


def posteriors(rng, rows, shares, assumed):
    """Classes drawn with `shares`, and the exact probabilities under the `assumed` shares."""
    truth = rng.choice(len(shares), rows, p=shares)
    evidence = 1.5 * np.eye(len(shares))[truth] + rng.normal(size=(rows, len(shares)))
    return truth, softmax(1.5 * evidence + np.log(assumed))


@pytest.mark.parametrize(("kind", "expected"), [(Soft, 0.45), (ByFamily, 0.3), (Hard, 3.45 / 5)])
def test_votes(kind, expected):
    np.testing.assert_allclose(kind().predict(VOTES), [[expected, 1 - expected]])


def test_hard_vote_is_the_plurality_with_ties_going_to_the_soft_vote():
    bag = softmax(3 * np.random.default_rng(0).normal(size=(4, 500, 3)))
    tallies = np.eye(3)[bag.argmax(-1)].sum(0)
    expected = np.where(tallies == tallies.max(-1, keepdims=True), bag.mean(0), -1).argmax(-1)
    np.testing.assert_array_equal(Hard().predict({"bag": bag}).argmax(-1), expected)


@pytest.mark.parametrize("present", [[0, 1, 2], [0, 2]])
def test_stacking_equals_scikit_learns(present):
    rng = np.random.default_rng(0)
    votes = {name: softmax(rng.normal(size=(size, 80, 3))) for name, size in (("a", 3), ("b", 1))}
    truth, features = rng.choice(present, 80), np.hstack([bag.mean(0) for bag in votes.values()])
    predicted = Stacking.fit(votes, truth, "weighted_f1").predict(votes)
    expected = LogisticRegression(C=10, max_iter=1000).fit(features, truth).predict_proba(features)
    np.testing.assert_allclose(predicted[:, present] / predicted[:, present].sum(1, keepdims=True), expected)


@pytest.mark.parametrize("shares", [[0.6, 0.4, 0, 0], [0, 0.5, 0.3, 0.2], [0, 1, 0, 0]])
def test_a_class_that_dev_lacks_is_predicted_where_the_members_predict_it(shares):
    rng, even = np.random.default_rng(0), [0.25] * 4
    truth, dev = posteriors(rng, 500, shares, even)
    new = posteriors(rng, 500, even, even)[1]
    stacking = Stacking.fit({"a": dev[None]}, truth, "macro_f1")
    calibration = Calibration.model_validate_json(Calibration.fit(dev, truth, new).model_dump_json())
    for predicted in (stacking.predict({"a": new[None]}), calibration.predict(new)):
        np.testing.assert_allclose(predicted.sum(1), 1)
        for lacking in np.flatnonzero(np.equal(shares, 0)):
            np.testing.assert_array_equal(predicted.argmax(1) == lacking, new.argmax(1) == lacking)


def test_greedy_leaves_out_a_misleading_family():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    signal = 1.5 * np.eye(3)[truth]
    votes = {
        name: softmax(sign * signal + rng.normal(size=(3, 300, 3))) for name, sign in (("a", 1), ("b", -1))
    }
    greedy = Greedy.fit(votes, truth, "macro_f1")
    pruned, members = greedy.pruned({"a": [0, 2, 5], "b": [0, 1, 2]})
    assert members == {"a": [0, 2, 5]}
    np.testing.assert_allclose(pruned.predict({"a": votes["a"]}), greedy.predict(votes))


def test_calibration_undoes_a_planted_temperature_and_skew():
    shares = [0.7, 0.2, 0.1]
    truth, exact = posteriors(np.random.default_rng(0), 8000, shares, shares)
    skewed = softmax(2.5 * (np.log(exact) - np.log(shares)))
    calibration = Calibration.fit(skewed, truth, skewed)
    assert calibration.temperature == pytest.approx(2.5, rel=0.06)
    assert np.abs(calibration.predict(skewed) - exact).mean() < 0.01


def test_calibration_gives_no_class_an_offset_that_its_few_rows_cannot_show():
    shares = np.full(60, 1 / 60)
    truth, exact = posteriors(np.random.default_rng(0), 300, shares, shares)
    offsets = [each for each in Calibration.along_shares(exact, truth).offsets if each is not None]
    assert np.std(offsets) < 0.6


def test_em_recovers_a_planted_shift():
    rng, before, after = np.random.default_rng(0), [0.7, 0.2, 0.1], [0.2, 0.3, 0.5]
    truth, known = posteriors(rng, 5000, before, before)
    new_truth, new = posteriors(rng, 5000, after, before)
    step = PriorShift.fit(known, truth, new)
    np.testing.assert_allclose(step.after, after, atol=0.03)
    assert (step.predict(new).argmax(-1) == new_truth).mean() > (new.argmax(-1) == new_truth).mean() + 0.1
    np.testing.assert_allclose(PriorShift.fit(known, truth, known).predict(known), known)
