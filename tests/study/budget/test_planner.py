"""The planner alone. Nothing here trains, or reads a clock."""

import pytest

from study.budget.planner import Outcome, correction, next_step
from study.budget.schedule import Schedule, Step
from study.members.base import Family

ONE, TWO = Schedule(1), Schedule(2)


def step(name, *jobs, action="add", models=4, closing=0):
    return Step(action, name, Family(kind="any"), models, jobs, closing)


def finished(*losses):
    """From pairs of a step and the vote's loss after it."""
    return [Outcome(each, "finished", loss=loss) for each, loss in losses]


def filled(schedule, steps, left, outcomes=()):
    def unused():
        return [each for each in steps if each[:2] not in [other[:2] for other in schedule.steps]]

    while chosen := next_step(unused(), schedule, outcomes, left):
        schedule = schedule.then(chosen)
    return [(each.name, each.jobs[0]) for each in schedule.steps]


FIRST = finished((step("linear", 1), 0.6))
RECIPE = [
    step("linear", 5, 5),
    step("frozen", 50, 50),
    *(step("large", seconds) for seconds in (450, 280)),
    *(step("medium", seconds) for seconds in (200, 140)),
]


@pytest.mark.parametrize(
    ("schedule", "left", "fine_tunes"),
    [
        (TWO, 540, [("large", 450), ("medium", 200)]),
        (TWO, 500, [("large", 280), ("medium", 200)]),
        (TWO, 320, [("large", 280), ("medium", 140)]),
        (TWO, 240, [("medium", 200)]),
        (ONE, 540, [("large", 280), ("medium", 140)]),
    ],
)
def test_the_largest_fine_tune_that_can_finish_runs_beside_the_cheap_families(schedule, left, fine_tunes):
    assert filled(schedule, RECIPE, left) == [("linear", 5), ("frozen", 50), *fine_tunes]


def test_a_long_job_may_not_push_an_earlier_family_past_the_limit():
    steps = [step("frozen", 80, 80), step("bert", 90)]
    assert filled(TWO, steps, 100) == [("frozen", 80)]
    assert filled(TWO, steps, 160) == [("frozen", 80), ("bert", 90)]


def test_every_step_leaves_time_for_its_part_of_the_export():
    steps = [step("frozen", 50, closing=30), step("bert", 50, closing=30)]
    assert [len(filled(TWO, steps, left)) for left in (79, 109, 110)] == [0, 1, 2]


@pytest.mark.parametrize(("left", "jobs"), [(120, (100,)), (110, (50,)), (55, (50,)), (40, None)])
def test_the_first_family_is_cut_down_only_if_it_would_hardly_fit(left, jobs):
    chosen = next_step([step("linear", 100), step("linear", 50)], ONE, [], left)
    assert (chosen and chosen.jobs) == jobs


@pytest.mark.parametrize(("left", "models"), [(460, 4), (440, 2), (100, 2), (90, None)])
def test_a_fine_tune_takes_halves_unless_there_is_time_to_spare(left, models):
    chosen = next_step([step("bert", 300), step("bert", 100, models=2)], ONE, FIRST, left)
    assert (chosen and chosen.models) == models


def test_families_come_before_the_search_and_the_search_before_more_members():
    steps = [step("linear", 1, action="grow"), step("linear", 20, action="search"), step("bert", 50)]
    assert [next_step(steps, ONE, FIRST, left).action for left in (60, 30, 10)] == ["add", "search", "grow"]
    assert filled(TWO, steps[:2], 60, FIRST) == [("linear", 20)]


@pytest.mark.parametrize(
    ("seconds", "is_searched", "grows"), [(90, 0, True), (110, 0, False), (90, 1, False)]
)
def test_a_member_joins_before_its_family_s_gain_is_known_only_on_an_idle_worker(seconds, is_searched, grows):
    more = step("bert", seconds, action="grow")
    steps = [more, *[step("bert", 1, action="search")] * is_searched]
    assert next_step(steps, TWO.then(step("bert", 100)), [], 1000) == (more if grows else None)


def test_the_bag_that_gained_most_grows_until_a_member_adds_nothing():
    steps = [step(name, 1, action="grow") for name in ("small", "large", "useless")]
    history = [(step("linear"), 1), (step("small"), 0.9), (step("large"), 0.6), (step("useless"), 0.6)]
    taken = []
    for loss in (0.5, 0.499, 0.6):
        taken.append(next_step(steps, ONE, finished(*history), 100))
        history.append((taken[-1], loss))
    assert [each.name for each in taken] == ["large", "large", "small"]
    assert next_step(steps, ONE, finished(*history), 100) is None


@pytest.mark.parametrize(("left", "trials"), [(100, 6), (60, 4), (30, None)])
def test_spare_time_goes_to_a_search_with_the_trials_that_fit(left, trials):
    searches = [step("linear", 10 * count, action="search")._replace(trials=count) for count in (6, 4)]
    chosen = next_step(searches, ONE, FIRST, left)
    assert (chosen and chosen.trials) == trials


def test_what_failed_is_not_tried_again():
    steps = [step("bert", 1), step("svc", 1)]
    assert next_step(steps, ONE, [*FIRST, Outcome(steps[0], "failed")], 100) == steps[1]


@pytest.mark.parametrize("outcomes", [[], FIRST])
def test_what_the_store_holds_is_taken_even_with_no_time_left(outcomes):
    assert next_step([step("bert", 90), stored := step("bert", closing=9)], ONE, outcomes, 0) == stored


@pytest.mark.parametrize(("taken", "expected"), [(2, 2), (1, 1), (0.8, 0.8), (0.01, 0.7)])
def test_only_steps_that_trained_to_their_end_correct_the_estimates(taken, expected):
    others = [Outcome(step("a"), "finished", 500), Outcome(step("b", action="search"), "finished", 5, 9000)]
    outcomes = [Outcome(step("bert"), "finished", taken * 10_000, 10_000), *others]
    assert correction(outcomes) == pytest.approx(expected, rel=0.01)
