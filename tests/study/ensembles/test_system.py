import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import f1_score

from study.core.errors import UserError
from study.core.soft_targets import SoftTargets
from study.ensembles import COMBINERS
from study.ensembles.combiner import softmax
from study.ensembles.decision import BalancedDecision, Decision
from study.ensembles.settings import Combination
from study.ensembles.system import System, disagreement

MEMBERS = {"z": [0, 1, 2], "a": [0]}
ENTRIES = [kind + steps for kind in COMBINERS for steps in ("", "+prior_shift")]


def fitted(entry, votes, truth):
    return System.fit(
        "all", MEMBERS, Combination.model_validate(entry), votes, SoftTargets(truth), "macro_f1", votes
    )


def own(system, votes, rows=slice(None)):
    return {name: votes[name][indexes][:, rows] for name, indexes in sorted(system.members.items())}


@pytest.fixture
def votes():
    rng = np.random.default_rng(0)
    return {name: softmax(rng.normal(size=(len(bag), 60, 3))).astype("f4") for name, bag in MEMBERS.items()}


@pytest.mark.parametrize("entry", ENTRIES)
def test_json_loses_nothing_and_rows_are_independent(entry, votes):
    system = fitted(entry, votes, np.arange(60) % 3)
    system = replace(system, decision=Decision(label=1, threshold=1 / 3, review_below=0.1))
    restored, expected = System.from_json(system.to_json()), system.predict(own(system, votes))
    assert restored == system
    assert restored.transductive == ("prior_shift" in entry)
    np.testing.assert_array_equal(restored.predict(own(system, votes)), expected)
    np.testing.assert_allclose(restored.predict(own(system, votes, [7])), expected[[7]])
    assert restored.predict(own(system, votes, [])).shape == (0, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("truth", [np.zeros(60, int), np.arange(60) % 2], ids=["one class", "two of three"])
@pytest.mark.parametrize("entry", ENTRIES)
def test_certain_members_and_absent_classes_still_give_probabilities(entry, truth, votes):
    certain = {name: np.eye(3)[bag.argmax(-1)] for name, bag in votes.items()}
    system = fitted(entry, certain, truth)
    np.testing.assert_allclose(system.predict(own(system, certain)).sum(-1), 1)


def test_the_wrong_members_or_format_are_refused(votes):
    system = fitted("soft", votes, np.arange(60) % 3)
    with pytest.raises(ValueError, match="has 3 members"):
        system.predict(votes | {"z": votes["z"][:2]})
    with pytest.raises(UserError, match="format 2"):
        System.from_json('{"format": 2}')


def test_disagreement():
    labels = np.array([[0, 0, 0], [0, 1, 1], [0, 0, 2], [0, 0, 2]])
    votes = {"a": np.eye(3)[labels[:3]], "b": np.eye(3)[labels[3:]]}
    assert disagreement(votes).tolist() == [0, 0.25, 0.5]


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("family + calibration", "family+calibration"),
        ("soft+prior_shift", "soft+calibration+prior_shift"),
        ({"kind": "greedy", "steps": "calibration", "families": "bert"}, "greedy+calibration"),
    ],
)
def test_entries(entry, name):
    assert str(Combination.model_validate(entry)) == name


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("vote", 'no combiner "vote". Choose from: soft'),
        ("soft+tune", 'no step "tune"'),
        ({"kind": "soft", "families": ["a", "a"]}, "each family once"),
    ],
)
def test_wrong_entries(entry, message):
    with pytest.raises(ValidationError, match=message):
        Combination.model_validate(entry)


def test_settings_and_systems_import_nothing_heavy():
    modules = "sys, study.ensembles.system, study.spec.analysis"
    code = f"import {modules}; assert not {{'scipy', 'sklearn', 'pandas'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def skewed(rng, shares):
    """Rows with these classes' shares, and a member that has learnt that the first is 80% of them."""
    truth = rng.choice(3, 4000, p=shares)
    evidence = 1.5 * np.eye(3)[truth] + rng.normal(size=(len(truth), 3))
    return {"a": softmax(3 * (1.5 * evidence + np.log([0.8, 0.1, 0.1])))[None]}, truth


@pytest.mark.parametrize("metric", ["macro_f1", "weighted_f1"])
def test_the_balanced_decision_is_calibrated_and_holds_up_when_the_shares_move(metric):
    rng = np.random.default_rng(0)
    (dev, truth), (moved, new_truth) = skewed(rng, [0.8, 0.1, 0.1]), skewed(rng, [0.4, 0.3, 0.3])
    plain, balanced = (
        System.fit("a", {"a": [0]}, Combination(kind="soft"), dev, SoftTargets(truth), metric, dev, rule)
        for rule in ("likeliest", "balanced")
    )
    assert System.from_json(balanced.to_json()) == balanced
    assert balanced.predict(dev).max(1).mean() == pytest.approx(
        (dev["a"][0].argmax(1) == truth).mean(), abs=0.02
    )
    before, after = (
        f1_score(new_truth, each.decide(each.predict(moved))[0], average="weighted")
        for each in (plain, balanced)
    )
    assert after > before + 0.05


def test_the_balanced_decision_does_not_bury_a_very_rare_class_in_false_alarms():
    rng = np.random.default_rng(0)
    truth = (rng.random(50_000) < 0.02).astype(int)
    odds = 2 * (2 * truth + rng.normal(size=len(truth)) - 1) + np.log(0.02 / 0.98)
    dev = {"a": softmax(np.column_stack([np.zeros(len(truth)), odds]))[None]}
    system = System.fit(
        "a", {"a": [0]}, Combination(kind="soft"), dev, SoftTargets(truth), "macro_f1", dev, "balanced"
    )
    best = max(f1_score(truth, odds > threshold) for threshold in np.linspace(-4, 1, 21))
    assert f1_score(truth, system.decide(system.predict(dev))[0]) > best - 0.04


def test_a_rarer_class_never_has_a_smaller_factor():
    sizes = [1000, 500, 125, 100, 40, 10]
    factors = BalancedDecision.fit(np.repeat(range(6), sizes), 6).factors
    assert factors == pytest.approx([1, 2**0.75, 8**0.75, 5, 5, 10])


def test_the_balanced_decision_sets_margins_and_rivals_but_not_the_members_own_answers():
    decision = BalancedDecision(factors=[1, 2, 4])
    rows = np.array([[0.5, 0.3, 0.2], [4 / 9, 4 / 9, 1 / 9], [0.6, 0.25, 0.15]])
    assert list(decision.usual(rows[:2])) == [2, 1] and list(decision.alone(rows)) == [0, 0, 0]
    assert decision.margins(rows)[2] == pytest.approx(0)
    at_point = decision.model_copy(update={"label": 2, "threshold": 0.9})
    assert list(at_point.apply(rows)[0]) == [1, 1, 0]


def test_several_labels_keep_their_thresholds_under_either_rule(votes):
    truth = (votes["a"][0] > 0.4).astype(int)
    usual, balanced = (
        System.fit(
            "all", MEMBERS, Combination(kind="soft"), votes, SoftTargets(truth), "macro_f1", votes, rule
        )
        for rule in ("likeliest", "balanced")
    )
    assert usual == balanced and usual.has_thresholds


@pytest.mark.parametrize("entry", ["weighted", "stacking", "greedy", "soft+calibration"])
def test_what_is_fitted_follows_the_heavier_rows(entry):
    """Each family is right on one half of the rows. Only calibration can't choose, so it gets a class."""
    truth, first = np.arange(200) % 2, np.arange(200) < 100
    sure = np.eye(2)[truth] * 0.8 + 0.1
    votes = {
        "a": np.where(first[:, None], sure, 1 - sure)[None],
        "b": np.where(first[:, None], 1 - sure, sure)[None],
    }
    halves = (truth == 0, truth == 1) if "calibration" in entry else (first, ~first)
    for heavy in halves:
        combination, weights = Combination.model_validate(entry), np.where(heavy, 9.0, 1.0)
        system = System.fit(
            "all",
            {"a": [0], "b": [0]},
            combination,
            votes,
            SoftTargets(truth, None, weights),
            "macro_f1",
            votes,
        )
        assert (system.predict(votes).argmax(1) == truth)[heavy].all()


def test_with_shares_it_is_calibrated_to_them_and_decides_as_it_would_for_their_majority():
    rng = np.random.default_rng(0)
    chances = rng.beta(0.5, 1.5, 2000)
    share = rng.binomial(3, chances) / 3
    votes = {"a": np.c_[1 - chances**0.5, chances**0.5][None]}
    given = "a", {"a": [0]}, Combination(kind="soft"), votes
    truths = [SoftTargets((share > 0.5).astype(int), each) for each in (None, np.c_[1 - share, share])]
    plain, voted = (System.fit(*given, truth, "macro_f1", votes, "balanced") for truth in truths)
    misses = [abs(system.predict(votes)[:, 1] - chances).mean() for system in (plain, voted)]
    assert misses[1] < 0.02 < misses[0]
    answers = [system.decide(system.predict(votes))[0] for system in (plain, voted)]
    assert (answers[0] == answers[1]).mean() > 0.995


@pytest.mark.parametrize(("power", "factors"), [(0, [1, 1, 1]), (0.5, [1, 2, 10]), (1, [1, 4, 100])])
def test_a_power_weighs_each_class_by_its_rarity(power, factors):
    targets = np.repeat(range(3), [400, 100, 4])
    dev = {"a": softmax(np.eye(3)[targets] + np.random.default_rng(0).normal(size=(504, 3)))[None]}
    system = System.fit(
        "a", {"a": [0]}, Combination(kind="soft"), dev, SoftTargets(targets), "macro_f1", dev, power
    )
    assert system.decision.factors == pytest.approx(factors) and "calibration" in system.steps
