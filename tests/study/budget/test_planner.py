"""The planner alone. Nothing here trains, or reads a clock."""

import pytest

from study.budget.planner import Outcome, Step, correction, next_step
from study.members.base import Family

# Recorded from the default recipe on 600 posts with four minutes, on a busy machine of two cores.
# Before each step: the seconds left and those needed for closing, and each form's models and estimate.
RECORDED = [
    (208.3, 9.9, {"linear": [(4, 11.0)]}),
    (176.4, 9.0, {"frozen-small": [(4, 19.0), (4, 12.9)], "frozen-medium": [(4, 26.3), (4, 17.4)]}),
    (135.2, 15.6, {"frozen-medium": [(4, 52.8), (4, 29.3)], "small": [(4, 360.2), (2, 145.8)]}),
    (88.8, 18.7, {"frozen-large": [(4, 140.8), (4, 78.0)], "small": [(4, 426.9), (2, 172.9)]}),
]
TAKEN = {"frozen-small": 33.1, "frozen-medium": 38.2}


def step(name, seconds, action="add", models=4, members=1, closing=0, kind="any"):
    return Step(action, name, Family(kind=kind, members=members), models, seconds, closing)


def finished(*losses):
    """From pairs of a step and the vote's loss after it."""
    return [Outcome(each, "finished", 0, loss) for each, loss in losses]


def replayed(more_seconds):
    outcomes = []
    for left, closing, families in RECORDED:
        steps = [step(name, s, models=n, closing=closing) for name in families for n, s in families[name]]
        if chosen := next_step(steps, outcomes, left + more_seconds):
            outcomes.append(Outcome(chosen, "finished", TAKEN.get(chosen.name, chosen.seconds)))
    return [(outcome.step.name, outcome.step.seconds) for outcome in outcomes]


@pytest.mark.parametrize(
    ("more_seconds", "further"),
    [
        (0, [("frozen-medium", 52.8)]),
        (-60, [("frozen-medium", 29.3)]),
        (20, [("frozen-medium", 52.8), ("frozen-large", 78.0)]),
        (120, [("frozen-medium", 52.8), ("frozen-large", 140.8)]),
    ],
)
def test_a_recorded_run_with_more_and_less_time(more_seconds, further):
    assert replayed(more_seconds) == [("linear", 11.0), ("frozen-small", 19.0), *further]


FIRST = [Outcome(step("linear", 1), "finished", 1, 0.6)]


@pytest.mark.parametrize(("left", "seconds"), [(130, 100), (110, 50), (55, 50), (40, None)])
def test_the_first_family_is_cut_down_only_if_it_would_hardly_fit(left, seconds):
    chosen = next_step([step("linear", 100), step("linear", 50)], [], left)
    assert (chosen and chosen.seconds) == seconds


@pytest.mark.parametrize(("left", "models"), [(800, 4), (700, 2), (100, 2), (90, None)])
def test_a_fine_tune_takes_halves_unless_there_is_time_to_spare(left, models):
    chosen = next_step([step("bert", 300), step("bert", 100, models=2)], FIRST, left)
    assert (chosen and chosen.models) == models


def test_families_come_before_the_search_and_the_search_before_more_members():
    steps = [step("linear", 1, "grow", members=2), step("linear", 20, "search"), step("bert", 50)]
    assert [next_step(steps, FIRST, left).action for left in (60, 30, 10)] == ["add", "search", "grow"]


def test_the_bag_that_gained_most_grows_until_a_member_adds_nothing():
    steps = [step(name, 1, "grow") for name in ("small", "large", "useless")]
    history = [
        (step("linear", 1), 1),
        (step("small", 1), 0.9),
        (step("large", 1), 0.6),
        (step("useless", 1), 0.6),
    ]
    taken = []
    for loss in (0.5, 0.499, 0.6):
        taken.append(next_step(steps, finished(*history), 100))
        history.append((taken[-1], loss))
    assert [each.name for each in taken] == ["large", "large", "small"]
    assert next_step(steps, finished(*history), 100) is None


@pytest.mark.parametrize(("loss", "name"), [(0.9, "frozen too"), (0.999, "tuned")])
def test_a_kind_that_added_nothing_waits_behind_the_others(loss, name):
    outcomes = finished((step("linear", 1), 1), (step("frozen", 1, kind="frozen"), loss))
    steps = [step("frozen too", 1, kind="frozen"), step("tuned", 1, kind="transformer")]
    assert next_step(steps, outcomes, 100).name == name
    assert next_step(steps[:1], outcomes, 100) == steps[0]


@pytest.mark.parametrize(("left", "trials"), [(100, 6), (60, 4), (30, None)])
def test_spare_time_goes_to_a_search_with_the_trials_that_fit(left, trials):
    searches = [step("linear", 10 * count, "search")._replace(trials=count) for count in (6, 4)]
    chosen = next_step(searches, FIRST, left)
    assert (chosen and chosen.trials) == trials


def test_what_failed_is_not_tried_again_and_nothing_follows_what_was_late():
    steps = [step("bert", 1), step("svc", 1)]
    assert next_step(steps, [*FIRST, Outcome(steps[0], "failed")], 100) == steps[1]
    assert next_step(steps, [*FIRST, Outcome(steps[0], "late")], 100) is None


@pytest.mark.parametrize("outcomes", [[], FIRST])
def test_what_the_store_holds_is_taken_even_with_no_time_left(outcomes):
    assert next_step([step("bert", 90), stored := step("bert", 0, closing=9)], outcomes, 0) == stored


@pytest.mark.parametrize(("taken", "expected"), [(2, 2), (1, 1), (0.8, 0.8), (0.01, 0.7)])
def test_only_steps_that_trained_to_their_end_correct_the_estimates(taken, expected):
    others = [Outcome(step("a", 0), "finished", 500), Outcome(step("b", 9000, "search"), "finished", 5)]
    outcomes = [*FIRST, Outcome(step("bert", 10_000), "finished", taken * 10_000), *others]
    assert correction(outcomes) == pytest.approx(expected, rel=0.01)
