import numpy as np
import pytest
from scipy.special import expit

from study.analysis.selection.operating import fit_decision
from study.analysis.selection.routing import LabelledPredictions
from study.analysis.stats.thresholds import TradeOff
from study.analysis.task import analyze_task
from study.ensembles.decision import Decision, LabelDecision
from study.export.card import model_card
from study.report.sections.operating import holds, operating_point
from study.spec.analysis import OperatingPoint
from tests.simulation import World, make_spec

LABELS = ("fine", "rude")


def calibrated(rows, seed, spread=3.0, unfamiliar=0.0):
    rng = np.random.default_rng(seed)
    rude = expit(rng.normal(-1, spread, rows))
    truth = (rng.random(rows) < rude).astype(int)
    return LabelledPredictions(
        np.column_stack([1 - rude, rude]), truth, rng.random(rows) < unfamiliar, Decision()
    )


def decided(rows, **point):
    return fit_decision(OperatingPoint(**point), LABELS, rows)


def test_an_error_holds_on_fresh_rows_and_leaves_most_of_what_it_could_automatic():
    fresh, failures, shares = calibrated(200_000, 0), 0, []
    best = fresh.of_errors.flagged[fresh.of_errors.values("precision") >= 0.95].max()
    for seed in range(1, 41):
        answers, review = decided(calibrated(3000, seed), error=0.05).apply(fresh.probabilities)
        failures += (answers != fresh.truth)[~review].mean() > 0.05
        shares.append((~review).sum() / best)
    assert failures <= 2 and np.mean(shares) > 0.8


def test_a_precision_that_is_just_out_of_reach_is_seldom_promised():
    scores, rng = np.linspace(1, 0, 500), np.random.default_rng(0)
    trades = [TradeOff.of(scores, rng.random(500) < 0.79) for _ in range(300)]
    assert np.mean([trade.promising("precision", 0.8) is not None for trade in trades]) < 0.04


def test_an_error_that_dev_cannot_promise_sends_every_post_to_review():
    assert decided(calibrated(40, 0), error=0.01).apply(np.array([[1.0, 0], [0, 1.0]]))[1].all()


def test_a_post_that_is_let_through_against_the_odds_is_reviewed_before_a_sure_one():
    decision = decided(calibrated(4000, 0), label="rude", precision=0.9, review=0.2)
    rude = np.array([0.55, decision.threshold + 0.02, 0.05])
    answers, review = decision.apply(np.column_stack([1 - rude, rude]))
    assert (list(answers), list(review)) == ([0, 1, 0], [True, False, False])


def test_unfamiliar_posts_count_towards_the_share_that_is_reviewed():
    dev = calibrated(2000, 0, unfamiliar=0.05)
    assert (decided(dev, review=0.2).apply(dev.probabilities)[1] | dev.always_reviewed).mean() == 0.2


def test_precision_with_recall_reviews_the_posts_between_two_thresholds():
    fresh = calibrated(100_000, 0)
    answers, review = decided(calibrated(4000, 1), label="rude", precision=0.9, recall=0.9).apply(
        fresh.probabilities
    )
    rude, given = fresh.probabilities[:, 1], answers == 1
    assert rude[~given & ~review].max() < rude[review].min() <= rude[review].max() < rude[given].min()
    assert 0.9 < fresh.truth[given].mean() < 0.96
    assert 0.9 < (given | review)[fresh.truth == 1].mean() < 0.96


def test_a_person_takes_over_where_either_promise_is_out_of_reach():
    posts = np.array([[0.999, 0.001], [0.001, 0.999]])
    for (precision, recall), expected in {(1, 0.8): [False, True], (0.8, 1): [True, False]}.items():
        decision = decided(calibrated(2000, 0), label="rude", precision=precision, recall=recall)
        assert list(decision.apply(posts)[1]) == expected


def test_one_threshold_that_keeps_both_promises_reviews_nothing():
    dev = calibrated(2000, 0)
    assert not decided(dev, label="rude", precision=0.6, recall=0.6).apply(dev.probabilities)[1].any()


def test_a_multilabel_answer_is_right_only_as_a_whole():
    decision, probabilities = LabelDecision(thresholds=[0.5, 0.5]), np.array([[0.9, 0.2]])
    assert decision.chances(probabilities, decision.usual(probabilities)) == pytest.approx([0.72])


@pytest.mark.parametrize(
    "point", [{"error": 0.05}, {"review": 0.2}, {"label": "OAG", "precision": 0.9, "recall": 0.9}], ids=str
)
def test_what_is_said_of_a_route_is_what_the_system_does(point):
    spec, world = make_spec(combiners=[], operating_point=point), World(rows=3000)
    analysis = analyze_task(spec, "posts", world.evidence(spec))
    answers, review = analysis.chosen.decide(analysis.probabilities[analysis.chosen.name])
    truth, kept = world.truth("test"), ~review
    counts = [
        (kept.sum(), 3000),
        ((answers != truth)[kept].sum(), kept.sum()),
        ((kept & (truth == 2) & (answers != 2)).sum(), (truth == 2).sum()),
    ]
    said = operating_point(analysis.results["operating_point"])
    for text in (said, model_card(spec, "posts", analysis.results, analysis.chosen)):
        assert all(f"({hits:,} of {rows:,})" in text for hits, rows in counts)
    assert holds(analysis.results["operating_point"]) != "No."


def test_the_card_says_that_a_person_decides_a_label_whose_precision_is_out_of_reach():
    spec = make_spec(combiners=[], operating_point={"label": "OAG", "precision": 0.999, "recall": 0.8})
    analysis = analyze_task(spec, "posts", World().evidence(spec))
    card = model_card(spec, "posts", analysis.results, analysis.chosen)
    assert "for OAG, so a person decides that label." in card and "usual label" not in card


def test_the_report_says_when_every_post_goes_to_review():
    spec = make_spec(combiners=[], operating_point={"error": 0.001})
    point = analyze_task(spec, "posts", World().evidence(spec)).results["operating_point"]
    assert holds(point) == "No."
    assert "so every post goes to review" in operating_point(point)
    assert "All 300 test posts go to review" in operating_point(point)
