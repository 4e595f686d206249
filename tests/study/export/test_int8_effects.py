import numpy as np
import pytest

from study.ensembles.decision import Decision, LabelDecision
from study.export.int8_effects import MOST_ASKED, MOST_COST, int8_effect
from study.export.timing import timed_posts

POSTS = [str(row) for row in range(1000)]
BEFORE = np.column_stack([1 - (yes := np.linspace(0.0005, 0.9995, 1000)), yes])


def shifted(by, decision):
    after = (BEFORE + np.array([-by, by])).clip(0, 1)
    found = int8_effect("test", POSTS, BEFORE, lambda posts: after[list(map(int, posts))], decision)
    return found, after


@pytest.mark.parametrize(
    "decision", [Decision(), Decision(label=1, threshold=0.8), LabelDecision(thresholds=[0.3, 0.4])]
)
def test_the_closest_calls_show_every_served_answer_that_changes(decision):
    (change, moves), after = shifted(0.01, decision)
    expected, was = decision.apply(after)[0], decision.apply(BEFORE)[0]
    np.testing.assert_array_equal(decision.apply(BEFORE + moves)[0], expected)
    assert change["changed"] == (expected != was).reshape(len(POSTS), -1).any(1).sum() >= 10
    assert change["asked"] < 150 and 0 < change["cost"] < MOST_COST


def test_the_cost_is_the_accuracy_that_calibrated_probabilities_expect_to_lose():
    (change, _), after = shifted(0.1, Decision())
    right = [BEFORE[np.arange(1000), each.argmax(1)].mean() for each in (BEFORE, after)]
    assert change["cost"] == pytest.approx(right[0] - right[1])
    assert change["cost"] > MOST_COST and change["asked"] == MOST_ASKED


def test_long_posts_are_asked_only_if_there_are_no_others():
    def asked(posts):
        seen = []
        int8_effect("test", posts, BEFORE, lambda some: seen.extend(some) or BEFORE[: len(some)], Decision())
        return seen

    assert set(asked(["long" * 5000, "short"] * 500)) == {"short"}
    assert len(asked(["long" * 5000] * 1000)) == 2


def test_a_slow_post_is_longer_than_nineteen_in_twenty():
    lengths = list(map(len, timed_posts(["x" * size for size in reversed(range(100))])))
    assert (lengths[1], lengths[-1]) == (50, 95)
